"""Has the Knowhere service read a document. Its job outlives our attempts, which resume it."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.files import File

from ingest import knowhere
from ingest.jobs.leases import Lease
from ingest.parsing import Figure, Passage
from ingest.pipeline.originals import Pace
from retrieval import files
from retrieval.errors import TransientError
from retrieval.models import Document

RESULT = "knowhere.zip"


class Result:
    def __init__(self, path: Path) -> None:
        self._path = path

    def passages(self, pace: Pace) -> Iterator[Passage]:
        return knowhere.passages(self._path)

    def has_figures(self) -> bool:
        return any(self.figures())

    def figures(self) -> Iterator[Figure]:
        return knowhere.figures(self._path)

    def section_summaries(self) -> dict[tuple[str, ...], str]:
        return knowhere.section_summaries(self._path)


def obtain_result(lease: Lease, document: Document) -> None:
    if lease.stage.checkpoint.get("downloaded"):
        return
    if not lease.stage.checkpoint.get("remote_id"):
        with files.original(document) as path:
            remote_id = knowhere.start(path, document.file_name)
        _remember(lease, remote_id=remote_id, deadline=None)
        lease.note(f"Knowhere is reading it as job {remote_id}")
    try:
        remote_job = _wait(lease)
        with tempfile.TemporaryDirectory() as folder:
            knowhere.download(remote_job, path := Path(folder, RESULT))
            with path.open("rb") as content:
                files.save(document.derived_key(RESULT), File(content))
            document.extra["document_top_summary"] = knowhere.top_summary(path)
    except knowhere.JobLost:
        _remember(lease, remote_id=None)
        raise
    with lease.fenced():
        document.save(update_fields=["extra"])
        lease.save_progress(downloaded=True)


def _wait(lease: Lease) -> knowhere.RemoteJob:
    config = settings.EAGLE.knowhere
    # Each attempt has the whole time, however often it gives way.
    if (
        lease.stage.checkpoint.get("attempt") != lease.stage.failures
        or not (lease.stage.checkpoint["deadline"])
    ):
        _remember(lease, attempt=lease.stage.failures, deadline=time.time() + config.poll_timeout)
    while True:
        while (pause := lease.stage.checkpoint.get("next_poll", 0) - time.time()) > 0:
            time.sleep(min(pause, 1))
            lease.offer_to_give_way()
        if (remote_job := knowhere.poll(lease.stage.checkpoint["remote_id"])).done:
            return remote_job
        if time.time() > lease.stage.checkpoint["deadline"]:
            _remember(lease, deadline=None)
            message = f"Knowhere did not finish within {config.poll_timeout:g} s."
            raise TransientError("knowhere_timeout", message)
        _remember(lease, next_poll=time.time() + config.poll_interval)


def _remember(lease: Lease, **checkpoint: Any) -> None:
    with lease.fenced():
        lease.save_progress(**checkpoint)
