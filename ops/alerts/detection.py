"""What is wrong right now, in words."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum

from django.conf import settings
from django.template.defaultfilters import filesizeformat
from django.utils import timezone
from django.utils.timesince import timesince

from ingest.models import DeadLetter, Stage
from ops import queues
from ops.health.report import Report
from ops.wording import in_words
from retrieval import files
from retrieval.wording import counted

STALLED_AFTER = timedelta(minutes=1)
# A parser may work on one large file for minutes without a word.
LONGEST_SILENT_WORK = timedelta(minutes=10)
DEAD_LETTER_MINUTES = 15
PARTIAL_OUTAGES = {"celery": "Workers are missing", "vector_index": "The index is incomplete"}


class Kind(StrEnum):
    QUEUE_STALLED = "queue_stalled"
    DEPENDENCY_DOWN = "dependency_down"
    DEAD_LETTERS_GROWING = "dead_letters_growing"
    LOW_DISK = "low_disk"


@dataclass(frozen=True)
class Condition:
    kind: Kind
    subject: str
    """The name of the queue or of the probe; else `dead_letters` or `disk`."""
    message: str

    @property
    def key(self) -> str:
        return f"{self.kind}:{self.subject}"


def conditions(report: Report) -> list[Condition]:
    """Likely causes come before their effects."""
    return [*_low_disk(), *_dependencies_down(report), *_stalled_queues(), *_dead_letters_growing()]


def outage_title(probe: str) -> str:
    return PARTIAL_OUTAGES.get(probe) or f"{in_words(probe)} is down"


def _low_disk() -> Iterator[Condition]:
    free, reserve = files.free_bytes(), settings.EAGLE.storage.reserve_bytes
    if free < reserve + settings.EAGLE.alerts.low_disk_bytes:
        message = (
            f"The data folder's disk has {filesizeformat(free)} free. "
            f"Uploads are refused below {filesizeformat(reserve)}."
        )
        yield Condition(Kind.LOW_DISK, "disk", message)


def _dependencies_down(report: Report) -> Iterator[Condition]:
    for name, finding in report.down.items():
        message = f"{outage_title(name)}: {finding.detail.rstrip('.')}."
        yield Condition(Kind.DEPENDENCY_DOWN, name, message)


def _stalled_queues() -> Iterator[Condition]:
    moving = _moving_queues()
    for queue in queues.snapshot():
        if queue.paused or queue.oldest_wait is None:
            continue
        waiting = f"{counted(queue.depth, 'job')} waiting"
        if not queue.workers:
            message = f"{queue.name} has {waiting} and no worker."
        elif queue.oldest_wait > STALLED_AFTER and queue.name not in moving:
            longest = timesince(timezone.now() - queue.oldest_wait, depth=1)
            message = f"{queue.name} is not moving: {waiting}, for up to {longest}."
        else:
            continue
        yield Condition(Kind.QUEUE_STALLED, queue.name, message)


def _moving_queues() -> set[str]:
    now = timezone.now()
    finished = Stage.objects.filter(state=Stage.State.DONE, finished_at__gt=now - STALLED_AFTER)
    working = Stage.objects.running().filter(job__updated_at__gt=now - LONGEST_SILENT_WORK)
    return {*finished.values_list("queue", flat=True), *working.values_list("queue", flat=True)}


def _dead_letters_growing() -> Iterator[Condition]:
    since = timezone.now() - timedelta(minutes=DEAD_LETTER_MINUTES)
    count = DeadLetter.objects.open().filter(created_at__gt=since).count()
    if count >= settings.EAGLE.alerts.new_dead_letters:
        message = (
            f"{counted(count, 'job')} failed for good in the last {DEAD_LETTER_MINUTES} minutes."
        )
        yield Condition(Kind.DEAD_LETTERS_GROWING, "dead_letters", message)
