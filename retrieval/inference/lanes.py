"""Share the cores between requests: queries first, and the rest in turns."""

import asyncio
import os
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from enum import Enum
from typing import TypeVar

Unit = TypeVar("Unit")
Result = TypeVar("Result")

INGEST_NICENESS = 8


class Priority(Enum):
    QUERY = "query"
    INGEST = "ingest"


class Lane:
    """The threads of one priority. Having their own, queries never queue behind ingestion."""

    def __init__(self, priority: Priority, *, threads: int) -> None:
        self.threads = threads
        self._executor = ThreadPoolExecutor(
            threads,
            thread_name_prefix=priority.value,
            initializer=_give_way if priority is Priority.INGEST else None,
        )

    async def map(self, work: Callable[[Unit], Result], units: Sequence[Unit]) -> list[Result]:
        """Run `work` on each unit. Cancelling this drops the units that have not started."""
        loop = asyncio.get_running_loop()
        # Alone, a request fills every thread. Among others, it rejoins the back of the queue
        # with each unit, so a short request is not held up by a long one.
        turns = asyncio.Semaphore(self.threads)

        async def run(unit: Unit) -> Result:
            async with turns:
                return await loop.run_in_executor(self._executor, work, unit)

        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(run(unit)) for unit in units]
        return [task.result() for task in tasks]

    def close(self) -> None:
        self._executor.shutdown(cancel_futures=True)


def _give_way() -> None:
    if sys.platform == "linux":  # elsewhere, niceness is the whole process's
        os.nice(INGEST_NICENESS)
