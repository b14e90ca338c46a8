"""Hands a file to the service, asks how far it is, and fetches the result."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar
from urllib.parse import quote

import httpx
from django.conf import settings
from pydantic import BaseModel, ValidationError

from ingest.knowhere import errors
from ingest.knowhere.result import MAX_RESULT_BYTES, open_result, too_large
from ingest.knowhere.retrying import reaching, with_retries
from ingest.parsing import Format, detect_format
from retrieval.errors import TransientError

Model = TypeVar("Model", bound=BaseModel)

_NAMED_BY_SUFFIX = {
    *(Format.PDF, Format.DOC, Format.DOCX),
    *(Format.XLS, Format.XLSX, Format.PPT, Format.PPTX),
}


@dataclass(frozen=True, slots=True)
class RemoteJob:
    done: bool
    result_url: str = field(repr=False)


class _Created(BaseModel):
    job_id: str
    upload_url: str
    upload_headers: dict[str, str] | None = None


class _Status(BaseModel):
    status: str
    error: errors.Fault | None = None
    result_url: str | None = None


def start(path: Path, name: str) -> str:
    """Create a remote job and upload the file. Give the job's id."""
    params = settings.EAGLE.knowhere.parsing_params
    body = {
        "source_type": "file",
        "file_name": _remote_name(path, name),
        "parsing_params": {"model": params.model, "ocr_enabled": params.ocr_enabled},
    }
    job = with_retries(lambda: _read(_call("POST", "/v1/jobs", json=body), _Created))
    with_retries(lambda: _upload(path, job))
    return job.job_id


def poll(remote_id: str) -> RemoteJob:
    """Ask once. A job that failed, or that the service has forgotten, raises `JobLost`."""

    def ask() -> _Status | None:
        response = _call("GET", f"/v1/jobs/{quote(remote_id, safe='')}")
        if response.status_code != 404:
            return _read(response, _Status)
        if errors.fault_of(response).code:
            return None
        # A gateway's own 404, as while the service restarts, says nothing of the job.
        raise TransientError("knowhere_unavailable", "Knowhere's gateway answered 404.")

    job = with_retries(ask)
    if job is None:
        raise errors.JobBroke("knowhere_job_lost", "Knowhere no longer knows the job.")
    if job.status == "failed":
        raise errors.job_failed(job.error or errors.Fault())
    if job.status != "done":
        return RemoteJob(done=False, result_url="")
    if not job.result_url:
        raise errors.JobBroke("knowhere_job_lost", "Knowhere finished, but gave no result.")
    return RemoteJob(done=True, result_url=job.result_url)


def download(remote_job: RemoteJob, into: Path) -> None:
    """Write the result, a zip, to the file `into`. One that cannot be read ends the remote job."""
    if not with_retries(lambda: _fetch(remote_job.result_url, into)):
        raise errors.JobBroke("knowhere_job_lost", "Knowhere no longer has the result.")
    with open_result(into) as result:
        result.chunks()


def ping(timeout: float) -> None:
    """Raise unless the service answers and accepts our key."""
    response = _call("GET", "/v1/jobs?page_size=1", timeout=timeout)
    if not response.is_success:
        raise errors.request_failed(response)


def _remote_name(path: Path, name: str) -> str:
    """The service picks a parser by the suffix, and parts its section paths at slashes."""
    name = name.replace("/", "_")
    format_ = detect_format(path, name)
    if format_ in _NAMED_BY_SUFFIX and not name.lower().endswith(f".{format_}"):
        return f"{name}.{format_}"
    return name


def _call(method: str, path: str, *, json: object = None, timeout: float = 0) -> httpx.Response:
    """The only requests that carry the key: uploads and results lie on other hosts."""
    config = settings.EAGLE.knowhere
    with reaching("Knowhere"):
        return httpx.request(
            method,
            config.base_url.rstrip("/") + path,
            json=json,
            headers={"Authorization": f"Bearer {config.api_key.get_secret_value().strip()}"},
            timeout=timeout or config.timeout,
        )


def _read(response: httpx.Response, model: type[Model]) -> Model:
    if not response.is_success:
        raise errors.request_failed(response)
    try:
        return model.model_validate_json(response.content)
    except ValidationError:
        raise TransientError(
            "knowhere_bad_reply", "Knowhere's reply was not understood. Check knowhere.base_url."
        ) from None


def _upload(path: Path, job: _Created) -> None:
    timeout = settings.EAGLE.knowhere.upload_timeout
    with reaching("Knowhere's file store"), path.open("rb") as file:
        _check_store(
            httpx.put(job.upload_url, content=file, headers=job.upload_headers, timeout=timeout)
        )


def _fetch(url: str, into: Path) -> bool:
    timeout = settings.EAGLE.knowhere.upload_timeout
    with (
        reaching("Knowhere's file store"),
        httpx.stream("GET", url, timeout=timeout, follow_redirects=True) as response,
    ):
        if response.status_code == 404:
            return False
        _check_store(response)
        with into.open("wb") as file:
            for piece in response.iter_bytes():
                if file.tell() + len(piece) > MAX_RESULT_BYTES:
                    raise too_large()
                file.write(piece)
    return True


def _check_store(response: httpx.Response) -> None:
    # Even a refusal may pass: signed URLs expire, and the next attempt is given a new one.
    if not response.is_success:
        message = f"Knowhere's file store answered {response.status_code}."
        raise TransientError("knowhere_unavailable", message)
