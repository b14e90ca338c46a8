import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.trace.v1.trace_pb2 import Status

from tests.conftest import QUICK
from tests.support.stack import Stack
from tests.support.waiting import eventually

TRACE_ID = "4bf92f3577b34da6a3ce929d0e0e4736"


class Outside(BaseHTTPRequestHandler):
    """A collector of traces, and an embedding service whose first answer is an error."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        status, reply = self.collect(body) if self.path == "/v1/traces" else self.embed(body)
        self.send_response(status)
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    def collect(self, body):
        for batch in ExportTraceServiceRequest.FromString(body).resource_spans:
            resource = {it.key: it.value.string_value for it in batch.resource.attributes}
            for scope in batch.scope_spans:
                self.server.spans += [(resource, span) for span in scope.spans]
        return 200, b""

    def embed(self, body):
        if not self.server.has_failed:
            self.server.has_failed = True
            return 500, b"Cannot reach redis://:hunter2@cache"
        texts = json.loads(body)["input"]
        rows = [{"index": index, "embedding": [1, 0, 0, 0]} for index in range(len(texts))]
        return 200, json.dumps({"data": rows}).encode()

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def outside():
    with ThreadingHTTPServer(("127.0.0.1", 0), Outside) as server:
        server.spans, server.has_failed = [], False
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def traced(outside, tmp_path_factory):
    """An installation that has ingested one file, on the second attempt."""
    url = f"http://127.0.0.1:{outside.server_port}"
    env = {
        "OTEL_TRACING_ENABLED": "true",
        "OTEL_EXPORTER_OTLP_ENDPOINT": url,
        "no_proxy": "127.0.0.1",
    }
    folder = tmp_path_factory.mktemp("traced")
    with Stack(folder, env=env, embedding__text__base_url=url, **QUICK) as stack:
        headers = {"traceparent": f"00-{TRACE_ID}-00f067aa0ba902b7-01"}
        receipt = stack.call(
            "POST", "/ingest", files={"file": ("a.txt", b"Words")}, headers=headers
        )
        assert stack.wait_for(receipt["job_id"])["status"] == "success"
        yield stack


def test_one_trace_runs_from_the_request_through_two_workers_and_a_retry(traced, outside):
    def whole_trace():
        found = [it for it in outside.spans if it[1].trace_id.hex() == TRACE_ID]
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
    traced.search("words")
    logs = traced.data_dir / "logs"

    def events():
        lines = (logs / "ai_events.jsonl").read_text().splitlines()
        found = {event["event"]: event for event in map(json.loads, lines)}
        return found.keys() == {"route", "ingest", "retrieve", "query"} and found

    found = eventually(events)
    assert found["route"]["trace_id"] == found["ingest"]["trace_id"] == TRACE_ID
    assert found["retrieve"]["request_id"] == found["query"]["request_id"]
    operations = (logs / "operations.log").read_text()
    assert f"trace_id={TRACE_ID}: a.txt: Attempt 1 of 4 failed" in operations
    assert "hunter2" not in operations + traced.log.read_text()
