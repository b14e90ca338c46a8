import os
import signal
import time
from pathlib import Path
from unittest.mock import patch

from django.conf import settings

from ingest import parsing
from ingest.jobs import reconciler, worker
from ingest.jobs.leases import Lease
from ingest.models import Stage


def no_reconciler():
    patch.object(reconciler, "reconcile", lambda: None).start()


def no_fencing():
    """Every lease seems held for ever, so no write is refused and no stale worker is ended."""
    patch.object(Lease, "_held", lambda lease: Stage.objects.filter(pk=lease.stage.pk)).start()


def trapped_parser():
    """After its last block, a file named for one of the traps springs it."""
    parse = parsing.parse

    def parse_and_spring(path, *, name, **options):
        yield from parse(path, name=name, **options)
        if trap := TRAPS.get(Path(name).stem):
            trap()

    patch.object(parsing, "parse", parse_and_spring).start()


def _crash():
    os.kill(os.getpid(), signal.SIGKILL)


def _fail_once():
    if not (mark := settings.DATA_DIR.parent / "has-failed").exists():
        mark.touch()
        raise ConnectionError("Cannot reach redis://:hunter2@cache")


def _hang():
    while True:
        time.sleep(1)


def _hang_deaf():
    """As native code does, which never sees the soft time limit's signal."""
    signal.signal(signal.SIGUSR1, signal.SIG_IGN)
    _hang()


def _stall():
    """As if it had been silent for a day."""
    worker._lease.active_at -= 24 * 3600
    _hang()


def _wait_at_the_gate():
    """Sign in at the folder `gate`, and stay for as long as the test keeps that there."""
    gate = settings.DATA_DIR.parent / "gate"
    if gate.exists():
        (gate / str(os.getpid())).touch()
    while gate.exists():
        time.sleep(0.05)


TRAPS = {
    "crash": _crash,
    "flaky": _fail_once,
    "hang": _hang,
    "hang_deaf": _hang_deaf,
    "stall": _stall,
    "gated": _wait_at_the_gate,
}
