from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from ingest.models import Heartbeat, Notification, Queue, TaskAudit
from ingest.services import jobs
from ops import alerts, samples
from ops.alerts import announcing, stand_in
from ops.health.report import Finding, Report, State
from tests.ops import rows

pytestmark = pytest.mark.django_db

ALL_WELL = Report({"milvus": Finding(State.UP, "", 1), "redis": Finding(State.UNKNOWN, "", 1)})
MILVUS_DOWN = Report({"milvus": Finding(State.DOWN, "connection refused", 1)})


@pytest.fixture(autouse=True)
def _any_disk_will_do(config):
    config.alerts.low_disk_bytes = config.storage.reserve_bytes = 0


@pytest.fixture
def review(time_machine):
    """Review each report in turn, one interval apart, and give every notification so far."""
    time_machine.move_to("2030-01-01", tick=False)

    def review(*reports):
        for report in reports:
            announcing.announce(alerts.conditions(report))
            time_machine.shift(alerts.INTERVAL)
        return list(Notification.objects.order_by("id").values_list("type", "title"))

    return review


def keys(report=ALL_WELL):
    return [condition.key for condition in alerts.conditions(report)]


def test_a_dependency_that_is_down_is_named_with_its_cause():
    [condition] = alerts.conditions(MILVUS_DOWN)

    assert (condition.kind, condition.subject) == ("dependency_down", "milvus")
    assert condition.message == "Milvus is down: connection refused."


def test_work_without_a_worker_is_a_stall_unless_the_queue_is_paused():
    rows.stages(2)

    [condition] = alerts.conditions(ALL_WELL)
    assert condition.message == "knowhere_queue has 2 jobs waiting and no worker."
    jobs.pause(queue=Queue.KNOWHERE)
    assert keys() == []


def test_a_long_wait_is_a_stall_only_if_nothing_moves():
    Heartbeat.record("host:1", Queue.KNOWHERE)
    rows.stages(1, due=3600)
    rows.stages(1, "running")
    assert keys() == []

    TaskAudit.objects.update(updated_at=rows.ago(3600))
    assert keys() == ["queue_stalled:knowhere_queue"]

    rows.stages(1, "done", finished=5)
    assert keys() == []


def test_dead_letters_are_growing_when_several_are_new():
    rows.dead_letters(9, created=7200)
    rows.dead_letters(2)
    assert keys() == []

    rows.dead_letters(1)
    assert keys() == ["dead_letters_growing:dead_letters"]


def test_the_disk_is_low_before_uploads_are_refused(config):
    config.alerts.low_disk_bytes = 2**60

    assert keys() == ["low_disk:disk"]


def test_a_lasting_outage_is_told_once_when_raised_and_once_when_cleared(review):
    raised, cleared = (
        ("alert_raised", "Milvus is down"),
        ("alert_cleared", "Milvus: back to normal"),
    )

    assert review(*[MILVUS_DOWN] * 6) == [raised]
    assert review(*[ALL_WELL] * 4) == [raised, cleared]
    assert review(*[MILVUS_DOWN] * 3) == [raised, cleared, raised]


def test_brief_outages_raise_nothing(review):
    assert review(*[MILVUS_DOWN, MILVUS_DOWN, ALL_WELL] * 3) == []


def test_a_brief_recovery_clears_nothing(review):
    assert len(review(*[MILVUS_DOWN] * 3, *[ALL_WELL, MILVUS_DOWN] * 3)) == 1


def test_sightings_on_both_sides_of_a_stop_do_not_add_up(review, time_machine):
    review(MILVUS_DOWN)
    time_machine.shift(3600)

    assert review(MILVUS_DOWN, ALL_WELL) == []


@pytest.mark.django_db(transaction=True)
def test_racing_reviewers_tell_once(config):
    config.alerts.after_seconds = 0

    def announce(present):
        announcing.announce(present)
        connection.close()

    for present in (alerts.conditions(MILVUS_DOWN), []):
        with ThreadPoolExecutor(6) as pool:
            list(pool.map(announce, [present] * 6))

    told = Notification.objects.order_by("id").values_list("type", flat=True)
    assert list(told) == ["alert_raised", "alert_cleared"]


@pytest.mark.django_db(transaction=True)
def test_the_web_process_steps_in_once_beats_tasks_stop_coming(config, time_machine):
    config.alerts.after_seconds = 0
    samples.take()
    stand_in.review_if_nobody_does()
    assert not Notification.objects.exists()

    time_machine.move_to(rows.ago(-60))
    stand_in.review_if_nobody_does()
    assert Notification.objects.filter(title="Beat is down").count() == 1
