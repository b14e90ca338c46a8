"""Runs a parser for the web server in a process of its own, where a crash or a hang is harmless."""

import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from ingest.parsing import UnreadableFile

P = ParamSpec("P")
T = TypeVar("T")

TIMEOUT = 30
_slots = threading.BoundedSemaphore(4)


def isolated(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    call = pickle.dumps((function, args, kwargs))
    try:
        with _slots:
            child = subprocess.run(
                [sys.executable, "-m", __name__],
                input=call,
                stdout=subprocess.PIPE,
                timeout=TIMEOUT,
                check=True,
            )
    except subprocess.SubprocessError as error:
        raise UnreadableFile(
            "corrupt_file",
            "The file crashes or stalls its reader.",
            "Save it again, and upload that.",
        ) from error
    result: T = pickle.loads(child.stdout)
    if isinstance(result, UnreadableFile):
        raise result
    return result


if __name__ == "__main__":
    function, args, kwargs = pickle.load(sys.stdin.buffer)
    try:
        outcome = function(*args, **kwargs)
    except UnreadableFile as error:
        outcome = error
    pickle.dump(outcome, sys.stdout.buffer)
