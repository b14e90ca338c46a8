import pytest
from pydantic import SecretStr, ValidationError

from eagle_site.config.outside import Knowhere
from ingest import knowhere
from retrieval.errors import PermanentError, TransientError
from tests.samples import make_pdf
from tests.support.knowhere import KEY, error, result_zip


@pytest.fixture
def start(service, stored):
    return lambda: knowhere.start(stored("# Pumps\n\nThey run."), "notes.md")


@pytest.fixture
def finished(service, start):
    service.polls_needed = 0
    return knowhere.poll(start())


@pytest.mark.parametrize("given", [{}, {"api_key": "k"}, {"base_url": "http://127.0.0.1"}])
def test_the_service_has_no_default_address_or_key(given):
    with pytest.raises(ValidationError, match="KNOWHERE_BASE_URL"):
        Knowhere(mode="api", **given)


def test_a_file_is_uploaded_awaited_and_read(service, start, tmp_path):
    remote_id = start()
    running, done = knowhere.poll(remote_id), knowhere.poll(remote_id)
    knowhere.download(done, tmp_path / "result.zip")

    assert (running.done, done.done) == (False, True)
    assert service.jobs[remote_id].request == {
        "source_type": "file",
        "file_name": "notes.md",
        "parsing_params": {"model": "advanced", "ocr_enabled": True},
    }
    assert [p.content for p in knowhere.passages(tmp_path / "result.zip")] == ["They run."]


def test_the_key_never_goes_to_the_file_store(service, finished, tmp_path):
    knowhere.download(finished, tmp_path / "result.zip")

    to_store = [request for request in service.requests if request.path.startswith("/store")]
    assert [request.method for request in to_store] == ["PUT", "GET"]
    assert not any(KEY in f"{request.path}{request.headers}" for request in to_store)


def test_a_misnamed_file_is_sent_under_the_suffix_of_its_content(service, stored):
    remote_id = knowhere.start(stored(make_pdf(["Hello"])), "2024/report")

    assert service.jobs[remote_id].request["file_name"] == "2024_report.pdf"


def test_short_faults_are_ridden_out_and_the_upload_is_whole(service, start, config):
    config.knowhere.max_retries = 1
    service.faults = [error(429, "RESOURCE_EXHAUSTED", retry_after=0), None, (503, {}, "")]

    assert service.jobs[start()].content == b"# Pumps\n\nThey run."


def test_a_long_wait_is_left_to_the_job(service, start, config):
    config.knowhere.max_retries = 5
    service.faults = [error(429, "RESOURCE_EXHAUSTED", retry_after=90)]

    with pytest.raises(TransientError) as raised:
        start()

    assert (raised.value.retry_after, len(service.requests)) == (90, 1)


@pytest.mark.parametrize(
    ("fault", "kind"),
    [
        (error(503, "UNAVAILABLE"), TransientError),
        (error(409, "ABORTED"), TransientError),
        ((502, {}, "<h1>Bad gateway</h1>"), TransientError),
        ((404, {}, "<h1>No such upstream</h1>"), TransientError),
        ((429, {}, "Slow down"), TransientError),
        ((200, {}, "<h1>Welcome</h1>"), TransientError),
        (error(429, "RESOURCE_EXHAUSTED", "Quota spent"), PermanentError),
        (error(401, "UNAUTHENTICATED"), PermanentError),
    ],
)
def test_a_failed_poll_keeps_the_remote_job(service, start, fault, kind):
    remote_id = start()
    service.faults = [fault]

    with pytest.raises(kind) as raised:
        knowhere.poll(remote_id)

    assert not isinstance(raised.value, knowhere.JobLost)
    assert not knowhere.poll(remote_id).done


@pytest.mark.parametrize(
    ("code", "kind"), [("INVALID_ARGUMENT", PermanentError), ("INTERNAL_ERROR", TransientError)]
)
def test_a_failed_job_is_lost_and_says_why(service, start, code, kind):
    service.polls_needed, service.failure = 0, code

    with pytest.raises(knowhere.JobLost, match=f"{code}: Bad page") as raised:
        knowhere.poll(start())

    assert isinstance(raised.value, kind)


def test_a_forgotten_job_is_lost(service, finished, tmp_path):
    [remote_id] = service.jobs
    service.jobs.clear()

    with pytest.raises(knowhere.JobLost):
        knowhere.poll(remote_id)
    with pytest.raises(knowhere.JobLost):
        knowhere.download(finished, tmp_path / "result.zip")


@pytest.mark.parametrize(
    "result",
    [
        b"not a zip",
        result_zip([], assets={"manifest.json": None}),
        result_zip([], assets={"chunks.json": None}),
        result_zip([], assets={"chunks.json": "[" * 100_000}),
        result_zip([{"content": ["not", "text"]}]),
    ],
    ids=["no zip", "no manifest", "no chunks", "deep", "wrong shape"],
)
def test_a_damaged_result_loses_the_job(service, finished, result, tmp_path):
    service.result = result

    with pytest.raises(knowhere.JobLost, match="cannot be read"):
        knowhere.download(finished, tmp_path / "result.zip")


@pytest.mark.parametrize(
    "limit", ["client.MAX_RESULT_BYTES", "result.MAX_RESULT_BYTES", "result.MAX_MEMBER_BYTES"]
)
def test_an_oversized_result_fails_for_good(finished, limit, tmp_path, monkeypatch):
    monkeypatch.setattr(f"ingest.knowhere.{limit}", 100)

    with pytest.raises(PermanentError) as raised:
        knowhere.download(finished, tmp_path / "result.zip")

    assert raised.value.code == "archive_too_large"


def test_ping_tells_of_a_refused_key_and_of_silence(service, config):
    knowhere.ping(30)

    config.knowhere.api_key = SecretStr("wrong")
    with pytest.raises(PermanentError, match="Invalid API key"):
        knowhere.ping(30)

    service.answer = lambda _: (200, {}, str(service.stopped.wait()))
    with pytest.raises(TransientError, match="unreachable"):
        knowhere.ping(0.05)
