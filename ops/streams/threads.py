"""The few threads in which streams do what would block the event loop."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import ParamSpec, TypeVar

from channels.db import database_sync_to_async

P = ParamSpec("P")
T = TypeVar("T")


class Threads:
    def __init__(self, count: int, name: str) -> None:
        self._pool = ThreadPoolExecutor(count, thread_name_prefix=name)

    async def __call__(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        call = database_sync_to_async(function, thread_sensitive=False, executor=self._pool)
        result: T = await call(*args, **kwargs)
        return result


# All streams take turns in these to read the database.
read = Threads(2, "streams")
