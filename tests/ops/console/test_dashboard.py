from datetime import timedelta

import pytest
from django.db import OperationalError, connection
from django.utils import timezone

from ingest.jobs import leases
from ingest.models import Heartbeat, PausedQueue, Queue
from ops.console import counts, problems
from ops.health.report import Finding, Report, State
from ops.models import MetricSample
from retrieval.errors import Component, TransientError, Unavailable
from tests.ops.console.pages import REFRESH, press, texts, words

pytestmark = pytest.mark.usefixtures("heartbeats")


def problems_with(**down):
    report = Report({name: Finding(State.DOWN, detail, 1) for name, detail in down.items()})
    return problems.find(counts.current(), report)


@pytest.fixture(autouse=True)
def _ample_disk(config):
    config.alerts.low_disk_bytes = config.storage.reserve_bytes = 0


def test_a_healthy_installation_has_no_problems():
    assert problems_with() == []


def test_a_dependency_that_is_down_is_named_with_the_jobs_that_wait_for_it(failing):
    failing("a.txt", Unavailable(Component.MILVUS))

    [problem] = problems_with(milvus="connection refused")

    assert problem.title == "Milvus is down"
    assert problem.advice.startswith("Connection refused. Uploads are kept")
    assert problem.fix == problems.Fix("See 1 waiting job", "/admin/jobs/?state=retrying")


def test_jobs_that_fail_while_every_probe_passes_are_a_problem(failing):
    failing("a.txt", TransientError("busy", "The service answered 503."))

    [problem] = problems_with()

    assert problem.title == "1 job waiting to try again"
    assert problem.advice == "The service answered 503."


def test_urgent_problems_come_first(failing, submit):
    failing("bad.txt")
    submit("a.txt", "Waits.")
    Heartbeat.objects.filter(role=Queue.ROUTER).delete()

    titles = [problem.title for problem in problems_with()]

    assert titles == ["router_queue has stalled", "1 job gave up"]


def test_a_stopped_beat_shows_at_once_and_on_every_page(viewer):
    Heartbeat.objects.filter(role=Heartbeat.BEAT).update(seen_at=timezone.now() - timedelta(1))

    assert texts(viewer.get("/admin/"), "#problems strong") == ["Beat has stopped"]
    assert "Beat stopped" in texts(viewer.get("/admin/documents/"), "#counts a")


def test_the_counts_are_on_djangos_own_pages_too(superuser, failing, submit):
    failing("dead.txt")
    failing("again.txt", TransientError("busy", "Try later."))
    for name in ("a.txt", "b.txt", "c.txt"):
        submit(name, name)
    leases.claim(Queue.ROUTER, worker="router_queue:1")

    shown = texts(superuser.get("/admin/auth/user/"), "#counts a")

    assert shown[:4] == ["1 running", "2 queued", "1 retrying", "1 dead"]


def test_it_shows_what_each_worker_runs_and_flags_one_that_is_gone(viewer, submit):
    for name, worker in [("a.txt", "router_queue:1"), ("b.txt", "vanished:2")]:
        submit(name, name)
        leases.claim(Queue.ROUTER, worker=worker)

    running = texts(viewer.get("/admin/", headers=REFRESH), ".workers td.main")

    assert running == ["a.txt", "b.txt Worker gone"]


def test_a_paused_queue_is_a_problem_until_it_is_resumed(operator):
    press(operator, "/admin/queues/knowhere_queue/pause/")
    [problem] = problems_with()

    press(operator, problem.fix.url)

    assert problem.title == "knowhere_queue is paused"
    assert not PausedQueue.objects.exists()
    assert texts(operator.get("/admin/activity/"), "td.action") == ["Resumed", "Paused"]


def test_the_queue_that_recovers_the_others_cannot_be_paused(operator):
    reply = press(operator, "/admin/queues/ops_queue/pause/")

    assert "The queues that can be paused are" in words(reply)
    assert not PausedQueue.objects.exists()


def test_each_span_charts_its_own_samples(viewer):
    for hours, depth in [(0.5, 1), (12, 2), (100, 3)]:
        taken_at = timezone.now() - timedelta(hours=hours)
        MetricSample.objects.create(taken_at=taken_at, router_queue=depth)

    def depths(span):
        points = viewer.get(f"/admin/depths/{span}/").json()["series"]["router_queue"]
        return [point["y"] for point in points]

    assert [depths(span) for span in ("hour", "day", "week")] == [[1], [2, 1], [3, 2, 1]]
    assert viewer.get("/admin/depths/year/").status_code == 404


def test_with_the_database_down_a_page_says_so(viewer):
    def refuse(*query):
        raise OperationalError("connection refused")

    with connection.execute_wrapper(refuse):
        reply = viewer.get("/admin/")

    assert reply.status_code == 503
    assert texts(reply, "h1") == ["The database is down"]
