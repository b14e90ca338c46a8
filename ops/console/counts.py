"""The figures at the top of every page."""

from collections import Counter
from dataclasses import dataclass

from django.db.models import Count

from ingest.models import DeadLetter, Heartbeat, Notification, PausedQueue, Stage

# Every ending leaves a notification, so there may be as many unread as there are jobs.
MAX_UNREAD_SHOWN = 99


@dataclass(frozen=True)
class Counts:
    running: int
    queued: int
    retrying: int
    dead: int
    unread: str
    paused: list[str]
    beat_is_alive: bool


def current() -> Counts:
    stages = Counter(dict(Stage.objects.unfinished().values_list("state").annotate(Count("id"))))
    unread = Notification.objects.unread()[: MAX_UNREAD_SHOWN + 1].count()
    return Counts(
        running=stages[Stage.State.RUNNING],
        queued=stages[Stage.State.QUEUED],
        retrying=sum(stages[state] for state in Stage.HELD_BACK),
        dead=DeadLetter.objects.open().count(),
        unread=f"{MAX_UNREAD_SHOWN}+" if unread > MAX_UNREAD_SHOWN else str(unread or ""),
        paused=list(PausedQueue.objects.order_by("name").values_list("name", flat=True)),
        beat_is_alive=Heartbeat.objects.alive().filter(role=Heartbeat.BEAT).exists(),
    )
