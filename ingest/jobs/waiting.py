"""Says in words why a job is not running."""

from datetime import datetime

from django.utils.functional import cached_property

from ingest.models import Heartbeat, PausedQueue, Stage, TaskAudit
from retrieval.errors import Component
from retrieval.wording import counted

# Past this, a place in the queue is not worth the counting.
COUNTED_PLACES = 1000


class Waits:
    """Explains any number of jobs in a fixed number of queries, if their stages are prefetched."""

    def __init__(self, *, tells_places: bool = True) -> None:
        self._tells_places = tells_places
        self._places: dict[str, dict[int, int]] = {}

    def reason(self, job: TaskAudit) -> str | None:
        if (stage := _current_stage(job)) is None:
            return None
        match stage.state:
            case Stage.State.BLOCKED:
                return f"{Component(stage.blocked_on).outage}; the job resumes by itself."
            case Stage.State.DELAYED:
                return f"Waiting to try again after attempt {job.attempts}."
            case Stage.State.QUEUED:
                return self._in_queue(stage)
            case Stage.State.RUNNING if stage.worker not in self._workers:
                return "Its worker is gone; another takes over when the lease runs out."
        return None

    def _in_queue(self, stage: Stage) -> str:
        if stage.queue in self._paused:
            return f"{stage.queue} is paused."
        if stage.queue not in self._workers.values():
            return f"There is no worker on {stage.queue}."
        if not self._tells_places:
            return f"Waiting its turn on {stage.queue}."
        ahead = self._places_in(stage.queue).get(stage.id)
        if ahead is None and len(self._places[stage.queue]) > COUNTED_PLACES:
            return f"Behind more than {COUNTED_PLACES:,} jobs on {stage.queue}."
        if not ahead:
            return f"Next on {stage.queue}."
        return f"Behind {counted(ahead, 'job')} on {stage.queue}."

    def _places_in(self, queue: str) -> dict[int, int]:
        if queue not in self._places:
            line = Stage.objects.queued().filter(queue=queue).order_by("rank", "id")
            ids = line.values_list("id", flat=True)[: COUNTED_PLACES + 1]
            self._places[queue] = {stage_id: place for place, stage_id in enumerate(ids)}
        return self._places[queue]

    @cached_property
    def _paused(self) -> set[str]:
        return set(PausedQueue.objects.values_list("name", flat=True))

    @cached_property
    def _workers(self) -> dict[str, str]:
        return dict(Heartbeat.objects.alive().values_list("name", "role"))


def next_attempt_at(job: TaskAudit) -> datetime | None:
    stage = _current_stage(job)
    return stage.due_at if stage and stage.state == Stage.State.DELAYED else None


def _current_stage(job: TaskAudit) -> Stage | None:
    """Of a hybrid job's two, the one that holds it up."""
    unfinished = [stage for stage in job.stages.all() if stage.state in Stage.UNFINISHED]
    return min(
        unfinished,
        key=lambda stage: (stage.state not in Stage.HELD_BACK, stage.state == Stage.State.RUNNING),
        default=None,
    )
