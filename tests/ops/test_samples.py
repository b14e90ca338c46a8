from datetime import timedelta

import pytest

from ingest.models import Queue
from ops import samples
from ops.models import MetricSample
from tests.ops import rows

pytestmark = pytest.mark.django_db


def test_every_queue_has_a_series():
    assert (*Queue.values, "dead_letters") == MetricSample.SERIES


def test_a_spike_that_drained_between_two_samples_shows():
    rows.stages(7, "done", due=20, started=15, finished=14)
    rows.stages(2, "stopped", due=18, finished=17)
    rows.stages(1, due=5)

    sample = samples.take()

    assert (sample.knowhere_queue, sample.router_queue) == (9, 0)


def test_jobs_that_never_waited_together_do_not_add_up():
    for second in range(5, 25, 2):
        rows.stages(1, "done", due=second, started=second - 1, finished=second - 1.5)

    assert samples.take().knowhere_queue == 1


def test_a_spike_shows_in_one_sample_only():
    rows.stages(7, "done", due=20, started=15, finished=14)
    rows.stages(1, "running", due=20, started=15)
    rows.stages(2, due=4000)

    assert [samples.take().knowhere_queue for _ in range(2)] == [10, 2]


def test_retries_count_while_they_wait():
    rows.stages(2, "delayed", started=300, due=-60, failures=1)
    rows.stages(1, "blocked", started=300, due=-2)
    rows.stages(3, "done", started=25, due=10, finished=9, failures=1)

    assert [samples.take().knowhere_queue for _ in range(2)] == [6, 3]


def test_dead_letters_that_were_replayed_at_once_still_show():
    rows.dead_letters(1, created=4000)
    rows.dead_letters(4, created=20, closed=10)
    rows.dead_letters(3, created=4000, closed=3000)

    assert [samples.take().dead_letters for _ in range(2)] == [5, 1]


def test_a_long_series_has_few_points_and_keeps_its_peak():
    MetricSample.objects.bulk_create(
        MetricSample(taken_at=rows.ago(30 * n), router_queue={777: 50, 3000: 99}.get(n, 1))
        for n in range(3100)
    )

    series = samples.series(timedelta(days=1))

    times, depths = zip(*series["router_queue"], strict=True)
    assert samples.MAX_POINTS <= len(times) <= samples.MAX_POINTS + 1
    assert list(times) == sorted(times)
    assert [depth for depth in depths if depth > 1] == [50]
    assert abs(times[depths.index(50)] - rows.ago(30 * 777)) < timedelta(minutes=5)
    assert tuple(series) == MetricSample.SERIES


def test_a_running_installation_keeps_the_peak_of_a_real_burst(each_stack):
    kb = each_stack.create_kb()
    each_stack.call("POST", "/queues/router_queue/pause")
    try:
        jobs = [each_stack.upload(f"{n}.txt", f"Note {n}.", kb=kb)["job_id"] for n in range(4)]
    finally:
        each_stack.call("POST", "/queues/router_queue/resume")
    for job_id in jobs:
        each_stack.wait_for(job_id)

    taken = each_stack.manage("shell", "-c", "from ops import samples; samples.take()")

    assert taken.returncode == 0, taken.stderr
    points = each_stack.call("GET", "/admin/celery")["queue_backlog_series"]
    assert max(point["peaks"]["router_queue"] for point in points[-3:]) >= 4
