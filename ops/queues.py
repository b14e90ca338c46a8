"""The queues as they stand now, in a fixed number of queries that read no old jobs."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Count, Min
from django.utils import timezone

from ingest.models import DeadLetter, Heartbeat, PausedQueue, Queue, Stage

MINUTE = timedelta(minutes=1)
RATE_WINDOW = 5 * MINUTE


@dataclass(frozen=True)
class QueueStats:
    name: str
    paused: bool
    workers: int
    queued: int
    running: int
    retrying: int
    """Held back after a failed attempt, or until an outage ends."""
    oldest_wait: timedelta | None
    """For a worker or for an outage to end. A retry's backoff is meant, and does not count."""
    per_minute: float
    """Stages finished, over the last five minutes."""

    @property
    def depth(self) -> int:
        return self.queued + self.retrying

    @property
    def time_to_drain(self) -> timedelta | None:
        """At the present rate. None if nothing waits, or if nothing moves."""
        if self.depth and self.per_minute and self.workers and not self.paused:
            return MINUTE * self.depth / self.per_minute
        return None


@dataclass(frozen=True)
class DeadLetterStats:
    depth: int
    oldest_wait: timedelta | None
    per_minute: float
    """Letters that arrived over the last five minutes and are still open."""


def snapshot() -> list[QueueStats]:
    counts: Counter[tuple[str, str]] = Counter()
    blocked = Stage.objects.filter(state=Stage.State.BLOCKED)
    waiting_since = dict(blocked.values_list("queue").annotate(Min("blocked_since")))
    groups = Stage.objects.unfinished().values_list("state", "queue")
    for state, queue, count, due_at in groups.annotate(count=Count("*"), due=Min("due_at")):
        counts[queue, state] = count
        if state == Stage.State.QUEUED:
            waiting_since[queue] = min(due_at, waiting_since.get(queue) or due_at)
    paused = set(PausedQueue.objects.values_list("name", flat=True))
    workers = Counter(Heartbeat.objects.alive().values_list("role", flat=True))
    rates = _rates()
    return [
        QueueStats(
            name=queue,
            paused=queue in paused,
            workers=workers[queue],
            queued=counts[queue, Stage.State.QUEUED],
            running=counts[queue, Stage.State.RUNNING],
            retrying=sum(counts[queue, state] for state in Stage.HELD_BACK),
            oldest_wait=_age(waiting_since.get(queue)),
            per_minute=rates.get(queue, 0.0),
        )
        for queue in Queue.values
    ]


def dead_letters() -> DeadLetterStats:
    letters = DeadLetter.objects.open()
    totals = letters.aggregate(depth=Count("*"), oldest=Min("created_at"))
    recent = letters.filter(created_at__gt=timezone.now() - RATE_WINDOW).count()
    return DeadLetterStats(totals["depth"], _age(totals["oldest"]), recent / (RATE_WINDOW / MINUTE))


def _rates() -> dict[str, float]:
    now = timezone.now()
    recent = Stage.objects.filter(state=Stage.State.DONE, finished_at__gt=now - RATE_WINDOW)
    # The idle time before a burst says nothing of how fast the burst will drain.
    return {
        queue: count / max((now - first) / MINUTE, 1)
        for queue, count, first in recent.values_list("queue").annotate(
            count=Count("*"), first=Min("finished_at")
        )
    }


def _age(moment: datetime | None) -> timedelta | None:
    return max(timezone.now() - moment, timedelta(0)) if moment else None
