"""One reader's log stream. It holds an id and no backlog, so a slow reader costs no memory."""

import asyncio
import time
from collections.abc import AsyncGenerator

from django.db import Error as DatabaseError

from ops.streams.events import Event
from ops.streams.log_feed import Feed, shared_feed
from ops.streams.log_query import Line, LogFilter, lines_of
from ops.streams.threads import read

HEARTBEAT_SECONDS = 5
BATCH_SIZE = 100


async def log_events(wanted: LogFilter, after: int) -> AsyncGenerator[list[Event], None]:
    heartbeat_at = time.monotonic()
    async with shared_feed() as feed:
        while True:
            if time.monotonic() >= heartbeat_at:
                heartbeat_at = time.monotonic() + HEARTBEAT_SECONDS
                # With an id, so that a reader who has seen no line can resume without a gap too.
                yield [Event("heartbeat", f"heartbeat {int(time.time())}", after)]
            await feed.wait_for_lines_after(after, seconds=heartbeat_at - time.monotonic())
            try:
                lines, after = await _next_batch(feed, wanted, after)
            except DatabaseError:
                await asyncio.sleep(1)
                continue
            if lines:
                yield [line.event for line in lines]


async def _next_batch(feed: Feed, wanted: LogFilter, after: int) -> tuple[list[Line], int]:
    """Some lines, and the id up to which there are no others."""
    if after < feed.floor:
        searched_to = feed.floor
        missed = wanted.rows().filter(id__gt=after, id__lte=searched_to)
        lines = await read(lines_of, missed, limit=BATCH_SIZE)
    else:
        searched_to = max(after, feed.head)
        lines = [line for line in feed.lines_after(after) if wanted.accepts(line.row)][:BATCH_SIZE]
    return lines, lines[-1].row.id if len(lines) == BATCH_SIZE else searched_to
