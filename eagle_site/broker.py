"""The embedded broker: Kombu's filesystem transport, made to survive a kill at any moment."""

import time
import uuid
from contextlib import suppress
from pathlib import Path
from queue import Empty
from typing import Any

from kombu.asynchronous import Hub
from kombu.transport import filesystem, virtual
from kombu.utils.json import dumps


class AtomicChannel(filesystem.Channel):
    # Only fanout needs bindings on disk, where a half-written file would stop every process.
    supports_fanout = False
    get_table = virtual.Channel.get_table

    def _put(self, queue: str, message: dict[str, Any], **kwargs: Any) -> None:
        # Kombu writes in place, and a worker that reads half a message exits.
        draft = Path(self.data_folder_out, f"{time.time_ns()}_{uuid.uuid4()}")
        draft.write_text(dumps(message))
        draft.rename(f"{draft}.{queue}.msg")


class Transport(filesystem.Transport):
    """Runs on Celery's event loop, as Redis does.

    Without the loop a pool's processes share one pipe and its lock. An idle one that is killed
    takes the lock with it, and the others then wait for ever while their heartbeats go on.
    """

    Channel = AtomicChannel
    implements = virtual.Transport.implements.extend(asynchronous=True)

    def register_with_event_loop(self, connection: object, loop: Hub) -> None:
        loop.call_repeatedly(self.polling_interval, self._deliver_waiting)

    def _deliver_waiting(self) -> None:
        with suppress(Empty):
            while True:
                self.cycle.get(self._deliver)
