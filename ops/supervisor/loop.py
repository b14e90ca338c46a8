"""Keeps services running: restarts one that dies, is frozen, or stops answering."""

import logging
import threading
import time
from collections.abc import Sequence

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import connection

from ops.supervisor.process import ProcessGroup
from ops.supervisor.services import Service

logger = logging.getLogger(__name__)

TICK_SECONDS = 0.5
CHECK_SECONDS = 10
# Long enough for a slow start, or for a busy machine.
SILENCE_LIMIT = 120
STEADY_AFTER = 10
MAX_RESTART_DELAY = 8
STOP_GRACE = 10


class Supervised:
    def __init__(self, service: Service) -> None:
        self.service = service
        self.quick_deaths = 0
        self.start()

    def start(self) -> None:
        if self.service.before_start:
            self.service.before_start()
        self.group = ProcessGroup(self.service.command)
        self.started_at = self.moved_at = time.monotonic()
        # Counted, not timed, so that a supervisor that was itself suspended blames nobody.
        self.silent_checks = 0
        self.restart_at: float | None = None

    def tend(self) -> None:
        now = time.monotonic()
        if self.restart_at is not None:
            if now >= self.restart_at:
                self.start()
        elif trouble := self._trouble(now):
            self.group.kill()
            # One that keeps dying as it starts is restarted ever more slowly.
            self.quick_deaths = self.quick_deaths + 1 if now - self.started_at < STEADY_AFTER else 0
            self.restart_at = now + min(2**self.quick_deaths // 4, MAX_RESTART_DELAY)
            logger.warning("%s %s; restarting it", self.service.name, trouble)

    def check(self) -> None:
        if not self.group.is_frozen():
            self.moved_at = time.monotonic()
        try:
            answers = self.service.answers()
        except DatabaseError:
            # Heartbeats cannot be read, which is no fault of those who write them.
            connection.close()
            answers = True
        except Exception:
            # This thread must go on, or the service would never be checked again.
            logger.exception("Could not check %s", self.service.name)
            answers = False
        self.silent_checks = 0 if answers else self.silent_checks + 1

    def _trouble(self, now: float) -> str:
        if (code := self.group.exit_code()) is not None:
            return f"was killed by signal {-code}" if code < 0 else f"exited with {code}"
        # By now its leases have run out, and its work has gone to others.
        frozen_limit = 2 * settings.EAGLE.celery.lease_seconds + CHECK_SECONDS
        if now - self.moved_at > frozen_limit and self.group.is_frozen():
            return "is frozen"
        if self.silent_checks * CHECK_SECONDS >= SILENCE_LIMIT:
            return f"has not answered for {SILENCE_LIMIT} s"
        return ""


def supervise(services: Sequence[Service], stopping: threading.Event) -> None:
    """Run until `stopping` is set, then stop everything."""
    children: list[Supervised] = []
    try:
        for service in services:
            children.append(child := Supervised(service))
            # A thread each, so that a probe that hangs delays no restart and no other probe.
            threading.Thread(target=_keep_checking, args=[child, stopping], daemon=True).start()
        while not stopping.wait(TICK_SECONDS):
            for child in children:
                child.tend()
    finally:
        stopping.set()
        for last in (False, True):
            _stop([child for child in children if child.service.stops_last == last])


def _keep_checking(child: Supervised, stopping: threading.Event) -> None:
    while not stopping.wait(CHECK_SECONDS):
        child.check()


def _stop(children: Sequence[Supervised]) -> None:
    running = [child for child in children if child.restart_at is None]
    for child in running:
        child.group.ask_to_stop(child.service.stop_signal)
    deadline = time.monotonic() + STOP_GRACE
    for child in running:
        child.group.kill(after=max(deadline - time.monotonic(), 0))
