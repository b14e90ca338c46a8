"""One supervised program, in a process group that cannot outlive the supervisor."""

import os
import signal
import subprocess
from collections.abc import Sequence
from contextlib import suppress

import psutil

# The read returns when the supervisor's end of the pipe closes, which even SIGKILL brings about.
GUARD = 'read _; kill -s KILL -- "-$0" 2>/dev/null'


class ProcessGroup:
    def __init__(self, command: Sequence[str]) -> None:
        # A session of its own, so that Ctrl-C reaches the supervisor alone, which stops in order.
        self.leader = subprocess.Popen(command, stdin=subprocess.DEVNULL, start_new_session=True)
        self.guard = self._start_guard()

    def exit_code(self) -> int | None:
        if self.guard.poll() is not None:
            self._end_guard()
            self.guard = self._start_guard()
        return self.leader.poll()

    def is_frozen(self) -> bool:
        """Whether any of its processes is suspended, perhaps while it holds a lock."""
        with suppress(psutil.Error):
            leader = psutil.Process(self.leader.pid)
            members = [leader, *leader.children(recursive=True)]
            return any(member.status() == psutil.STATUS_STOPPED for member in members)
        return False

    def ask_to_stop(self, stop_signal: signal.Signals) -> None:
        self.leader.send_signal(stop_signal)

    def kill(self, *, after: float = 0) -> None:
        with suppress(subprocess.TimeoutExpired):
            self.leader.wait(after)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.leader.pid, signal.SIGKILL)
        self.leader.wait()
        self._end_guard()

    def _start_guard(self) -> subprocess.Popen[bytes]:
        command = ["/bin/sh", "-c", GUARD, str(self.leader.pid)]
        return subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True)

    def _end_guard(self) -> None:
        self.guard.kill()
        self.guard.communicate()
