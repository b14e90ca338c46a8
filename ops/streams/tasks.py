"""A job's progress as a stream. All the jobs that one caller watches are read together."""

import asyncio
import time
from collections.abc import AsyncGenerator, Collection
from contextlib import suppress
from contextvars import Context
from typing import Any

from django.db import Error as DatabaseError

from ingest.api.tasks import TaskSerializer
from ingest.models import Status, TaskAudit
from ops.streams.events import Event
from ops.streams.threads import read
from retrieval.access import Grant

INTERVAL_SECONDS = 1.5
UNCHANGED_SECONDS = 300


class ProgressSerializer(TaskSerializer):
    class Meta(TaskSerializer.Meta):
        fields = [name for name in TaskSerializer.Meta.fields if name != "status_phase"]


class Progress:
    def __init__(self, task: dict[str, Any]) -> None:
        self.job_id = task["job_id"]
        self.is_final = task["status"] in (Status.SUCCESS, Status.FAILED)
        self.event = Event("progress", task)


def progress_of(job_ids: Collection[str], grant: Grant) -> dict[str, Progress]:
    jobs = TaskAudit.objects.listed().filter(pk__in=job_ids).prefetch_related("events", "stages")
    tasks = ProgressSerializer(grant.narrow(jobs), many=True, context={"grant": grant}).data
    return {task["job_id"]: Progress(task) for task in tasks}


async def task_events(progress: Progress, grant: Grant) -> AsyncGenerator[list[Event], None]:
    changed_at = time.monotonic()
    yield [progress.event]
    while not progress.is_final:
        if time.monotonic() - changed_at >= UNCHANGED_SECONDS:
            reason = "The job has not changed. It goes on; open the stream again to follow it."
            data = {"job_id": progress.job_id, "reason": reason, "seconds": UNCHANGED_SECONDS}
            yield [Event("timeout", data)]
            return
        with suppress(DatabaseError):
            if (latest := await _next_reading(progress.job_id, grant)) is None:
                return
            if latest.event != progress.event:
                progress, changed_at = latest, time.monotonic()
        yield [progress.event]


class Round:
    """One reading, which streams may join until it begins."""

    def __init__(self, grant: Grant) -> None:
        self.grant = grant
        self.job_ids: set[str] = set()
        self.result = asyncio.create_task(self._read(), context=Context())

    async def _read(self) -> dict[str, Progress]:
        try:
            await asyncio.sleep(INTERVAL_SECONDS)
        finally:
            del _open_rounds[asyncio.get_running_loop(), self.grant]
        return await read(progress_of, self.job_ids, self.grant)


_open_rounds: dict[tuple[asyncio.AbstractEventLoop, Grant], Round] = {}


async def _next_reading(job_id: str, grant: Grant) -> Progress | None:
    key = (asyncio.get_running_loop(), grant)
    joined = _open_rounds[key] = _open_rounds.get(key) or Round(grant)
    joined.job_ids.add(job_id)
    # Shielded, so that a reader who leaves does not cancel it for the others.
    return (await asyncio.shield(joined.result)).get(job_id)
