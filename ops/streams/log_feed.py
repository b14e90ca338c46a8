"""Follows the log table once for all of a process's readers, and only while it has any."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from contextvars import Context
from itertools import takewhile

from django.db import Error as DatabaseError
from django.db import connection

from ops.models import LogLine
from ops.streams import wake_ups
from ops.streams.log_query import Line, lines_of, newest_id

REMEMBERED_LINES = 1000
POLL_SECONDS = 0.15
POLL_SECONDS_WITH_REDIS = 0.5
# A batch costs a write for each reader. With many, batches are rarer, to leave time for searches.
REST_SECONDS_PER_READER = 0.0025
LONGEST_REST_SECONDS = 0.5

# Its own, so that no reader's long search holds up the others' live lines.
_thread = ThreadPoolExecutor(1, thread_name_prefix="log-feed")


class Feed:
    """Holds every line with `floor < id <= head`. A reader further back asks the database."""

    def __init__(self) -> None:
        self.floor = self.head = -1
        self.readers = 0
        self._lines: deque[Line] = deque()
        self._moved = asyncio.Event()
        # An empty context, or they would pass for the request of the first reader.
        woken = asyncio.Event()
        self._tasks = [
            asyncio.create_task(work, context=Context())
            for work in (self._follow(woken), wake_ups.listen(woken))
        ]

    def lines_after(self, line_id: int) -> list[Line]:
        return list(takewhile(lambda line: line.row.id > line_id, reversed(self._lines)))[::-1]

    async def wait_for_lines_after(self, line_id: int, *, seconds: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while self.head <= line_id:
                    await self._moved.wait()

    def stop(self) -> None:
        for task in self._tasks:
            task.cancel()
        _thread.submit(lambda: connection.close())

    async def _follow(self, woken: asyncio.Event) -> None:
        interval = POLL_SECONDS_WITH_REDIS if wake_ups.layer() else POLL_SECONDS
        while True:
            woken.clear()
            try:
                is_behind = await self._advance()
            except DatabaseError:
                _thread.submit(lambda: connection.close())
                await asyncio.sleep(1)
                continue
            if not is_behind:
                rest = min(self.readers * REST_SECONDS_PER_READER, LONGEST_REST_SECONDS)
                rest = max(rest, POLL_SECONDS)
                await asyncio.sleep(rest)
                with suppress(TimeoutError):
                    async with asyncio.timeout(interval - rest):
                        await woken.wait()

    async def _advance(self) -> bool:
        run = asyncio.get_running_loop().run_in_executor
        if self.head < 0:
            self.floor = self.head = await run(_thread, newest_id)
            self._tell_readers()
        new = LogLine.objects.filter(id__gt=self.head)
        if lines := await run(_thread, lambda: lines_of(new, limit=REMEMBERED_LINES)):
            self._lines.extend(lines)
            while len(self._lines) > REMEMBERED_LINES:
                self.floor = self._lines.popleft().row.id
            self.head = lines[-1].row.id
            self._tell_readers()
        return len(lines) == REMEMBERED_LINES

    def _tell_readers(self) -> None:
        self._moved.set()
        self._moved.clear()


_feeds: dict[asyncio.AbstractEventLoop, Feed] = {}


@asynccontextmanager
async def shared_feed() -> AsyncIterator[Feed]:
    loop = asyncio.get_running_loop()
    feed = _feeds[loop] = _feeds.get(loop) or Feed()
    feed.readers += 1
    try:
        yield feed
    finally:
        feed.readers -= 1
        if not feed.readers:
            _feeds.pop(loop).stop()
