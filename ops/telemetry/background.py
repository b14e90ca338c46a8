"""A log handler that never makes its caller wait, and that is safe to fork."""

import logging
import os
import queue
import sys
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from weakref import WeakSet

from ops.masking import mask_credentials
from ops.telemetry.entries import Entry

CAPACITY = 5000
BATCH_SIZE = 100
# Lines come in bursts, and one write costs about as much as a hundred.
LINGER_SECONDS = 0.25
# After this long without a line, the output is closed.
QUIET_SECONDS = 3
RETRY_SECONDS = 0.5
# A busy database refuses a write now and then, which is not worth a word.
FAILURES_WORTH_TELLING = 3
FLUSH_SECONDS = 2


@dataclass(frozen=True)
class Pause:
    """Asks the thread to write what it has, close its output, and wait."""

    reached: threading.Event = field(default_factory=threading.Event)
    over: threading.Event = field(default_factory=threading.Event)


class BackgroundHandler(logging.Handler, ABC):
    """Writes in batches from a thread, which starts with the first line and sleeps while idle.

    While the output fails, the first `CAPACITY` lines wait for it and the rest are counted.
    """

    def __init__(self) -> None:
        super().__init__()
        self.start_afresh()
        _handlers.add(self)

    @abstractmethod
    def write(self, entries: Sequence[Entry]) -> None:
        """Called in the thread. If it raises, the same entries are offered again later."""

    @abstractmethod
    def close_output(self) -> None:
        """Called in the thread, to let go of every connection and file until the next write."""

    def start_afresh(self) -> None:
        # Unlike `queue.Queue`, it cannot deadlock when a signal handler logs.
        self._inbox: queue.SimpleQueue[Entry | Pause] = queue.SimpleQueue()
        self._unwritten: list[Entry] = []
        self._dropped = 0
        self._failures = 0
        self._thread: threading.Thread | None = None

    def handle(self, record: logging.LogRecord) -> bool:
        # What a library logs while we write would feed itself.
        return threading.current_thread() is not self._thread and bool(super().handle(record))

    def emit(self, record: logging.LogRecord) -> None:
        if self._inbox.qsize() + len(self._unwritten) >= CAPACITY:
            self._dropped += 1
            return
        try:
            self._inbox.put(Entry.of(record))
            if not (self._thread and self._thread.is_alive()):
                self._thread = threading.Thread(target=self._serve, name="logging", daemon=True)
                self._thread.start()
        except Exception:
            self.handleError(record)

    def flush(self) -> None:
        self.pause().over.set()

    def pause(self) -> Pause:
        pause = Pause()
        if self._thread and self._thread.is_alive():
            self._inbox.put(pause)
            pause.reached.wait(FLUSH_SECONDS)
        return pause

    def _serve(self) -> None:
        timeout: float | None = None
        while True:
            arrivals = self._collect(timeout)
            pauses = [item for item in arrivals if isinstance(item, Pause)]
            self._unwritten += [item for item in arrivals if isinstance(item, Entry)]
            self._write_all()
            if pauses or self._failures or not arrivals:
                with suppress(Exception):
                    self.close_output()
            for pause in pauses:
                pause.reached.set()
            for pause in pauses:
                pause.over.wait()
            if self._failures:
                timeout = min(RETRY_SECONDS * self._failures, QUIET_SECONDS)
            else:
                timeout = QUIET_SECONDS if arrivals else None

    def _collect(self, timeout: float | None) -> list[Entry | Pause]:
        try:
            first = self._inbox.get(timeout=timeout)
        except queue.Empty:
            return []
        if isinstance(first, Entry):
            time.sleep(LINGER_SECONDS)
        return [first, *(self._inbox.get() for _ in range(self._inbox.qsize()))]

    def _write_all(self) -> None:
        try:
            while batch := self._unwritten[:BATCH_SIZE]:
                self.write(batch)
                del self._unwritten[: len(batch)]
            if dropped := self._dropped:
                notice = f"{dropped:,} lines were dropped: they came faster than they were written"
                self.write([Entry(logging.WARNING, __name__, notice)])
                self._dropped -= dropped
        except Exception as error:
            self._failures += 1
            if self._failures == FAILURES_WORTH_TELLING:
                with suppress(OSError, ValueError):
                    reason = mask_credentials(str(error)).partition("\n")[0]
                    sys.stderr.write(f"The log {self.name} cannot be written for now: {reason}\n")
        else:
            self._failures = 0


_handlers: WeakSet[BackgroundHandler] = WeakSet()
_paused_for_fork: list[Pause] = []


def flush_all() -> None:
    """For a process that is about to end without running its exit handlers."""
    for handler in list(_handlers):
        handler.flush()


def _before_fork() -> None:
    # A child must inherit no lock that a thread holds, and no open SQLite connection.
    _paused_for_fork.extend(handler.pause() for handler in list(_handlers))


def _after_fork_in_parent() -> None:
    while _paused_for_fork:
        _paused_for_fork.pop().over.set()


def _after_fork_in_child() -> None:
    _paused_for_fork.clear()
    for handler in _handlers:
        handler.start_afresh()


os.register_at_fork(
    before=_before_fork, after_in_parent=_after_fork_in_parent, after_in_child=_after_fork_in_child
)
