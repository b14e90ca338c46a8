"""The history of the queues' depths.

A peak between two samples is worked out afterwards from the times on the rows, so a job pays
nothing for it.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime, timedelta
from itertools import accumulate
from typing import Any

from django.db.models import BigIntegerField, Case, Count, F, Func, Max, Q, Value, When
from django.db.models.functions import Coalesce, Greatest
from django.utils import timezone

from ingest.models import DeadLetter, Stage
from ops.models import MetricSample

INTERVAL = timedelta(seconds=30)
# After a long stop, what came before it does not belong to the first new sample.
LONGEST_INTERVAL = timedelta(minutes=10)
MAX_POINTS = 360

# In which series, from when, until when (None: still now), and how many waited just so.
Wait = tuple[str, datetime, datetime | None, int]


class Epoch(Func):
    template = "FLOOR(EXTRACT(EPOCH FROM %(expressions)s))::bigint"
    output_field = BigIntegerField()

    def as_sqlite(self, compiler: Any, connection: Any, **context: Any) -> Any:
        # Django's own date functions would call Python for each row.
        template = "CAST(strftime('%%%%s', %(expressions)s) AS INTEGER)"
        return self.as_sql(compiler, connection, template=template, **context)


def last_taken_at() -> datetime | None:
    return MetricSample.objects.order_by("-taken_at").values_list("taken_at", flat=True).first()


def take() -> MetricSample:
    now = timezone.now()
    since = max(last_taken_at() or now - INTERVAL, now - LONGEST_INTERVAL)
    peaks = _peaks([*_stage_waits(since, now), *_dead_letter_waits(since)])
    return MetricSample.objects.create(taken_at=now, **peaks)


def series(span: timedelta) -> dict[str, list[tuple[datetime, int]]]:
    """Peak depths over the last `span`, oldest first. A time without samples has no point."""
    step = math.ceil(span / INTERVAL / MAX_POINTS) * INTERVAL.seconds
    rows: list[Mapping[str, Any]] = list(
        MetricSample.objects.filter(taken_at__gt=timezone.now() - span)
        .values(bucket=Epoch("taken_at") / step)
        .annotate(*(Max(name) for name in MetricSample.SERIES))
        .order_by("bucket")
    )
    times = [datetime.fromtimestamp(row["bucket"] * step, UTC) for row in rows]
    return {
        name: [(time, row[f"{name}__max"]) for time, row in zip(times, rows, strict=True)]
        for name in MetricSample.SERIES
    }


def _stage_waits(since: datetime, now: datetime) -> Iterable[Wait]:
    # Of a stage that went back into its queue, only the first and last times are kept. It counts
    # as waiting in between, which is too much by at most the number of workers.
    put_back = Q(due_at__gt=F("started_at"))
    set_back = put_back & (Q(failures__gt=0) | Q(state__in=Stage.HELD_BACK))
    began = Case(When(set_back, then="started_at"), default="due_at")
    ended = Case(
        When(state__in=[Stage.State.QUEUED, *Stage.HELD_BACK], then=None),
        When(put_back, then=Coalesce("finished_at", Value(now))),
        default=Coalesce("started_at", "finished_at"),
    )
    finished = Q(state__in=[Stage.State.DONE, Stage.State.STOPPED], finished_at__gt=since)
    unfinished_waits, finished_waits = (
        stages.annotate(began=Greatest(began, Value(since)), ended=ended)
        .values_list("queue", "began", "ended")
        .annotate(count=Count("*"))
        for stages in (Stage.objects.unfinished(), Stage.objects.filter(finished))
    )
    # One statement, so that a stage that finishes meanwhile is counted once.
    return unfinished_waits.union(finished_waits, all=True)


def _dead_letter_waits(since: datetime) -> Iterable[Wait]:
    return (
        DeadLetter.objects.filter(Q(outcome=DeadLetter.Outcome.OPEN) | Q(closed_at__gt=since))
        .annotate(name=Value("dead_letters"), began=Greatest("created_at", Value(since)))
        .values_list("name", "began", "closed_at")
        .annotate(count=Count("*"))
    )


def _peaks(waits: Iterable[Wait]) -> dict[str, int]:
    changes: dict[str, Counter[datetime]] = defaultdict(Counter)
    for name, began, ended, count in waits:
        if ended is None or ended > began:
            changes[name][began] += count
            if ended:
                changes[name][ended] -= count
    return {
        name: max(accumulate(change for _, change in sorted(timeline.items())))
        for name, timeline in changes.items()
    }
