import ctypes
import sys
from contextlib import suppress


def release_freed_memory() -> None:
    """Hand back to the system what glibc would keep for reuse."""
    if sys.platform == "linux":
        with suppress(AttributeError):  # musl has no such call
            ctypes.CDLL(None).malloc_trim(0)
