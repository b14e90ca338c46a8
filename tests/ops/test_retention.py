import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django_celery_results.models import TaskResult

from ingest.models import Notification, TaskEvent
from ops import retention
from ops.models import LogLine, MetricSample
from tests.ops import rows

pytestmark = pytest.mark.django_db

DAY = 24 * 3600


def test_old_records_go_and_young_ones_stay(time_machine):
    for name, moment in (("old", "2030-01-01"), ("young", "2030-06-01")):
        time_machine.move_to(moment)
        MetricSample.objects.create()
        LogLine.objects.create(message=name)
        Notification.objects.create(title=name)
        TaskResult.objects.create(task_id=name)
        TaskEvent.objects.create(job=rows.job(finished_at=rows.ago(0)), message=name)

    assert sum(retention.purge().values()) == 5

    assert MetricSample.objects.get().taken_at.month == 6
    assert LogLine.objects.get().message == TaskEvent.objects.get().message == "young"
    assert Notification.objects.get().title == TaskResult.objects.get().task_id == "young"


def test_a_history_stays_while_its_job_may_still_need_explaining():
    long_ago = rows.ago(400 * DAY)
    jobs = {
        "unfinished": rows.job(),
        "just finished": rows.job(finished_at=rows.ago(5)),
        "open letter": rows.job(finished_at=long_ago),
        "closed letter": rows.job(finished_at=long_ago),
    }
    rows.dead_letters(of=jobs["open letter"])
    rows.dead_letters(of=jobs["closed letter"], closed=5)
    for name, job in jobs.items():
        TaskEvent.objects.create(job=job, message=name, created_at=long_ago)

    retention.purge()

    kept = TaskEvent.objects.values_list("message", flat=True)
    assert list(kept) == ["unfinished", "just finished", "open letter"]


def test_a_flood_of_lines_is_cut_to_the_newest_in_short_transactions(config):
    config.retention.log_lines = 10
    LogLine.objects.bulk_create(LogLine(message=n) for n in range(1210))

    with CaptureQueriesContext(connection) as queries:
        retention.purge()

    kept = LogLine.objects.order_by("id").values_list("message", flat=True)
    assert list(kept) == [str(n) for n in range(1200, 1210)]
    assert sum(query["sql"].startswith("DELETE") for query in queries) == 3
