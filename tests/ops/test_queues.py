from datetime import timedelta

import pytest

from ingest.models import Heartbeat, Queue
from ingest.services import jobs
from ops import queues
from tests.ops import rows

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def _still_clock(time_machine):
    time_machine.move_to("2030-01-01", tick=False)


def knowhere():
    return next(queue for queue in queues.snapshot() if queue.name == Queue.KNOWHERE)


def test_idle_queues_are_all_listed_in_order_with_nothing_to_tell():
    snapshot = queues.snapshot()

    assert [queue.name for queue in snapshot] == Queue.values
    assert {(q.depth, q.oldest_wait, q.per_minute, q.time_to_drain) for q in snapshot} == {
        (0, None, 0, None)
    }


def test_depth_counts_all_that_waits_and_nothing_that_runs():
    rows.stages(2, due=40)
    rows.stages(1, "delayed", due=-60)
    rows.stages(1, "blocked", blocked_since=rows.ago(10))
    rows.stages(3, "running", due=500)
    rows.stages(1, "done", finished=9000)
    rows.stages(1, queue=Queue.ROUTER, due=900)

    queue = knowhere()

    assert (queue.depth, queue.queued, queue.retrying, queue.running) == (4, 2, 2, 3)
    assert queue.oldest_wait == timedelta(seconds=40)


def test_waiting_for_an_outage_to_end_counts_as_a_wait():
    rows.stages(1, "blocked", due=-5, blocked_since=rows.ago(600))

    assert knowhere().oldest_wait == timedelta(minutes=10)


def test_the_time_to_drain_follows_the_recent_rate_unless_the_queue_is_paused():
    Heartbeat.record("host:1", Queue.KNOWHERE)
    rows.stages(4, "done", finished=120)
    rows.stages(9, "done", finished=3600)
    rows.stages(6)

    assert (knowhere().per_minute, knowhere().time_to_drain) == (2, timedelta(minutes=3))
    jobs.pause(queue=Queue.KNOWHERE)
    assert (knowhere().paused, knowhere().time_to_drain) == (True, None)


def test_only_open_dead_letters_count():
    rows.dead_letters(1, created=3600)
    rows.dead_letters(5, created=10)
    rows.dead_letters(2, created=7200, closed=1)

    assert queues.dead_letters() == queues.DeadLetterStats(6, timedelta(hours=1), per_minute=1)
