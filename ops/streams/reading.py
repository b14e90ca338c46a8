"""The few threads in which all streams take turns to read the database."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import ParamSpec, TypeVar

from channels.db import database_sync_to_async

P = ParamSpec("P")
T = TypeVar("T")

_threads = ThreadPoolExecutor(2, thread_name_prefix="streams")


async def read(query: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    in_thread = database_sync_to_async(query, thread_sensitive=False, executor=_threads)
    result: T = await in_thread(*args, **kwargs)
    return result
