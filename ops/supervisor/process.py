"""One supervised program, in a process group that cannot outlive the supervisor."""

import os
import signal
import subprocess
from collections.abc import Sequence
from contextlib import suppress

import psutil

# Its second read returns when the supervisor's end of the pipe closes, even through SIGKILL.
GUARD = 'read group && { read _; kill -s KILL -- "-$group" 2>/dev/null; }'
# The program names its own group to the guard, so that there is no moment when it runs unguarded.
LAUNCHER = 'echo $$ >&0 && exec "$@" </dev/null'


class ProcessGroup:
    def __init__(self, command: Sequence[str]) -> None:
        self._start_guard()
        # A session of its own, so that Ctrl-C reaches the supervisor alone, which stops in order.
        self.leader = subprocess.Popen(
            ["/bin/sh", "-c", LAUNCHER, "sh", *command], stdin=self._pipe, start_new_session=True
        )

    def exit_code(self) -> int | None:
        if self.guard.poll() is not None:
            self._end_guard()
            self._start_guard()
            with suppress(BrokenPipeError):
                os.write(self._pipe, b"%d\n" % self.leader.pid)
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

    def _start_guard(self) -> None:
        far_end, self._pipe = os.pipe()
        self.guard = subprocess.Popen(
            ["/bin/sh", "-c", GUARD], stdin=far_end, start_new_session=True
        )
        os.close(far_end)

    def _end_guard(self) -> None:
        self.guard.kill()
        self.guard.wait()
        os.close(self._pipe)
