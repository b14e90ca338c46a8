"""A stream that tells how one piece of work is going, and stops it when the reader leaves."""

import asyncio
import logging
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextvars import Context

from django.db import InterfaceError, OperationalError
from opentelemetry import context as trace_context

from ops.streams.events import Event, Heartbeat
from ops.streams.server_sent import EventStream
from ops.streams.threads import Threads
from retrieval import telemetry
from retrieval.errors import Conflict, EagleError, NotFound

logger = logging.getLogger(__name__)

Tell = Callable[[str, object], None]
Work = Callable[[Tell], Awaitable[None]]

HEARTBEAT_SECONDS = 5


# Apart, so that slow searches cannot keep another stream from storing its answer.
in_a_search_thread = Threads(16, "stream-search")
in_a_thread = Threads(4, "stream-store")


def narrate(work: Work) -> EventStream:
    # The work outlives the request, and keeps only its id and its trace.
    context = Context()
    context.run(telemetry.context.set, telemetry.context.get())
    context.run(trace_context.attach, trace_context.get_current())
    return EventStream(_events(work, context))


async def _events(work: Work, context: Context) -> AsyncGenerator[list[Event], None]:
    told: asyncio.Queue[Event | None] = asyncio.Queue()
    task = asyncio.create_task(
        _until_done_or_failed(work, lambda name, data: told.put_nowait(Event(name, data))),
        context=context,
    )
    task.add_done_callback(lambda _: told.put_nowait(None))
    try:
        while True:
            try:
                async with asyncio.timeout(HEARTBEAT_SECONDS):
                    event = await told.get()
            except TimeoutError:
                event = Heartbeat()
            if event is None:
                return
            yield [event]
    finally:
        task.cancel()
        await asyncio.wait([task])


async def _until_done_or_failed(work: Work, tell: Tell) -> None:
    try:
        await work(tell)
        return
    # All else that a request names was found before its stream began.
    except (NotFound, Conflict) as error:
        code, message = "session_error", str(error)
    except EagleError as error:
        code, message = "engine_error", str(error)
    except (OperationalError, InterfaceError) as error:
        logger.error("The database failed: %s", error)
        code, message = "database_unavailable", "The database is unavailable. Try again shortly."
    except Exception:
        logger.exception("A stream failed")
        code, message = "engine_error", "Something went wrong. The log has the cause."
    tell("error", {"code": code, "message": message})
