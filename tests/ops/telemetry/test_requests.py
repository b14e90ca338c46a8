import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from prometheus_client.parser import text_string_to_metric_families

from ingest.models import Stage, TaskAudit
from tests.ops import rows

TRACE_ID = "4bf92f3577b34da6a3ce929d0e0e4736"


def upload(api, **headers):
    form = {"file": SimpleUploadedFile("a.txt", b"Words.")}
    return api.post("/ingest", form, format="multipart", headers=headers)


def test_every_response_has_a_request_id_of_its_own(client, db):
    ids = [client.get(path)["X-Request-ID"] for path in ("/tasks", "/nonesuch", "/admin/")]

    assert len(set(ids)) == 3


def test_a_job_keeps_the_id_of_its_request_and_gets_a_trace(api, kb):
    response = upload(api)

    assert TaskAudit.objects.get().request_id == response["X-Request-ID"]
    assert "traceparent" in Stage.objects.get().trace_context


def test_the_callers_request_id_and_trace_are_kept_but_not_its_baggage(api, kb):
    traceparent = f"00-{TRACE_ID}-00f067aa0ba902b7-01"

    upload(api, x_request_id="mine-1", traceparent=traceparent, baggage="user=ann")

    assert TaskAudit.objects.get().request_id == "mine-1"
    assert Stage.objects.get().trace_context == {"traceparent": traceparent}


@pytest.mark.parametrize("offered", ["x" * 65, "two words", "<b>", "clé"])
def test_an_unusable_request_id_is_replaced(client, offered):
    response = client.get("/nonesuch", headers={"X-Request-ID": offered})

    assert len(response["X-Request-ID"]) == 32


def test_metrics_show_queues_dependencies_and_requests_by_view(api):
    rows.stages(3)
    rows.dead_letters(2)
    api.get("/tasks/one")
    api.generic("BREW", "/tasks/two")

    page = api.get("/metrics", headers={"Accept": "text/plain"}).content.decode()

    values = {
        (sample.name, *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(page)
        for sample in family.samples
    }
    assert values["eagle_queue_depth", "knowhere_queue"] == 3
    assert values["eagle_dead_letters",] == values["eagle_jobs", "failed"] == 2
    assert values["eagle_dependency_up", "beat"] == 0
    assert values["eagle_http_request_duration_seconds_count", "GET", "404", "task-detail"] >= 1
    assert "BREW" not in page
    assert "/tasks/one" not in page
