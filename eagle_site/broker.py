"""The embedded broker: Kombu's filesystem transport, made to survive a kill at any moment."""

import os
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

    def basic_consume(self, queue: str, *args: Any, **kwargs: Any) -> None:
        super().basic_consume(queue, *args, **kwargs)
        self.connection.listen_for(self._bell(queue))

    def basic_ack(self, *args: Any, **kwargs: Any) -> None:
        super().basic_ack(*args, **kwargs)
        # There is room again for a message that had to wait.
        for queue in self._active_queues:
            self._ring(queue)

    # Kombu's two base classes give the second argument different names.
    def _put(self, queue: str, payload: Any, **kwargs: Any) -> None:  # type: ignore[override]
        # Kombu writes in place, and a worker that reads half a message exits.
        draft = Path(self.data_folder_out, f"{time.time_ns()}_{uuid.uuid4()}")
        draft.write_text(dumps(payload))
        draft.rename(f"{draft}.{queue}.msg")
        self._ring(queue)

    def _bell(self, queue: str) -> Path:
        """A named pipe that wakes the queue's consumer, which therefore seldom has to poll."""
        return Path(self.data_folder_in, f"{queue}.bell")

    def _ring(self, queue: str) -> None:
        # It fails when nobody listens, or when it is ringing already.
        with suppress(OSError):
            bell = os.open(self._bell(queue), os.O_WRONLY | os.O_NONBLOCK)
            try:
                os.write(bell, b".")
            finally:
                os.close(bell)


class Transport(filesystem.Transport):
    """Runs on Celery's event loop, as Redis does.

    Without the loop a pool's processes share one pipe and its lock. An idle one that is killed
    takes the lock with it, and the others then wait for ever while their heartbeats go on.
    """

    Channel = AtomicChannel
    implements = virtual.Transport.implements.extend(asynchronous=True)
    loop: Hub | None = None

    def register_with_event_loop(self, connection: object, loop: Hub) -> None:
        self.loop = loop
        loop.call_repeatedly(self.polling_interval, self._deliver_waiting)

    def listen_for(self, bell: Path) -> None:
        # On a file system without named pipes, polling is all there is.
        with suppress(OSError):
            if self.loop:
                if not bell.exists():
                    os.mkfifo(bell, 0o600)
                # Open for writing too, or it would read as ended after each ring.
                descriptor = os.open(bell, os.O_RDWR | os.O_NONBLOCK)
                self.loop.add_reader(descriptor, self._answer, descriptor)

    def _answer(self, bell: int) -> None:
        with suppress(BlockingIOError):
            os.read(bell, 4096)
        self._deliver_waiting()

    def _deliver_waiting(self) -> None:
        with suppress(Empty):
            while self.cycle is not None:
                self.cycle.get(self._deliver)
