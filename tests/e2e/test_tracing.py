import json

import pytest
from opentelemetry.proto.trace.v1.trace_pb2 import Status

from tests.support.waiting import eventually

TRACE_ID = "4bf92f3577b34da6a3ce929d0e0e4736"


@pytest.fixture(scope="module")
def traced(customised):
    """An installation that has just ingested a file, on the second attempt."""
    form = {"data": {"kb_name": customised.create_kb()}, "files": {"file": ("flaky.txt", b"Words")}}
    headers = {"traceparent": f"00-{TRACE_ID}-00f067aa0ba902b7-01"}
    receipt = customised.call("POST", "/ingest", headers=headers, **form)
    assert customised.wait_for(receipt["job_id"])["status"] == "success"
    return customised


def test_one_trace_runs_from_the_request_through_two_workers_and_a_retry(traced, collector):
    def whole_trace():
        found = [it for it in collector.spans if it[1].trace_id.hex() == TRACE_ID]
        return len(found) >= 4 and sorted(found, key=lambda it: it[1].start_time_unix_nano)

    resources, spans = zip(*eventually(whole_trace), strict=True)

    request, route, failed, retried = spans
    assert [span.name for span in spans] == [
        "POST ingest",
        "ingest_router",
        *["knowhere_parse"] * 2,
    ]
    assert [it["eagle.command"] for it in resources] == ["serve_web", "worker", "worker", "worker"]
    assert len({it["service.instance.id"] for it in resources[:3]}) == 3
    assert route.parent_span_id == request.span_id
    assert failed.parent_span_id == retried.parent_span_id == route.span_id
    assert (failed.status.code, retried.status.code) == (
        (Status.STATUS_CODE_ERROR, Status.STATUS_CODE_UNSET)
    )
    assert "redis://:***@cache" in str(failed.events)
    assert "hunter2" not in str(spans)


def test_the_log_files_tell_the_same_story_without_credentials(traced):
    request_id = traced.http.post("/search", json={"query": "words"}).headers["X-Request-ID"]
    logs = traced.data_dir / "logs"

    def events_with(field, value):
        # The last line may be half written.
        *lines, _ = (logs / "ai_events.jsonl").read_text().split("\n")
        return {event["event"] for event in map(json.loads, lines) if event.get(field) == value}

    eventually(lambda: events_with("trace_id", TRACE_ID) == {"route", "ingest"})
    eventually(lambda: events_with("request_id", request_id) == {"retrieve", "query"})
    operations = (logs / "operations.log").read_text()
    assert f"trace_id={TRACE_ID}: flaky.txt: Attempt 1 of 2 failed" in operations
    assert "hunter2" not in operations + traced.log.read_text()
