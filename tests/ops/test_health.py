import threading

import pytest

from ingest.models import Heartbeat, Queue
from ops.health import probes, report


@pytest.fixture
def healthy(transactional_db, backends):
    for role in [*Queue, Heartbeat.BEAT]:
        Heartbeat.record(role, role)


def test_what_is_not_configured_is_not_red(healthy, api, client):
    health = api.get("/health").json()

    statuses = {name: found["status"] for name, found in health["dependencies"].items()}
    assert health["status"] == "ok"
    assert (statuses["milvus"], statuses["celery"], statuses["redis"]) == ("up", "up", "unknown")
    assert client.get("/health/ready").status_code == 200


def test_a_queue_without_a_worker_is_named(healthy, api, client):
    Heartbeat.objects.filter(role=Queue.KNOWHERE).update(seen_at=Heartbeat.cutoff())

    probed = api.get("/admin/probes").json()

    assert probed["status"] == "degraded"
    assert probed["dependencies"]["celery"]["detail"] == "no worker on knowhere_queue"
    assert client.get("/health").status_code == 200
    assert client.get("/health/ready").status_code == 503


@pytest.mark.parametrize("header", ["", "Bearer wrong"])
def test_without_a_key_there_are_only_statuses(healthy, client, header):
    health = client.get("/health", HTTP_AUTHORIZATION=header).json()

    assert {key for found in health["dependencies"].values() for key in found} == {"status"}


def test_a_hung_dependency_is_down_and_holds_one_thread(monkeypatch):
    release, calls = threading.Event(), []
    monkeypatch.setattr(report, "TIMEOUT", 0.2)
    monkeypatch.setattr(
        report, "PROBES", {"hung": lambda: calls.append(1) or release.wait(), "well": str}
    )

    reports = [report.check_health() for _ in range(3)]
    release.set()

    assert all("hung" in found.down for found in reports)
    assert reports[-1].dependencies["well"].status == "up"
    assert calls == [1]


def test_a_password_in_an_error_is_masked(monkeypatch):
    def refuse():
        raise OSError("cannot reach redis://me@corp.example:hunter2@cache:6379/0")

    monkeypatch.setattr(report, "PROBES", {"redis": refuse, "files": probes.probe_files})

    assert "hunter2" not in report.check_health().down["redis"].detail
