"""Makes a sender wait for a slow reader. Daphne alone would buffer whatever it is given."""

import asyncio

from twisted.internet.interfaces import IPushProducer
from zope.interface import implementer


@implementer(IPushProducer)
class Valve:
    """Twisted shuts it when a connection's buffer is full, and opens it when that has drained."""

    def __init__(self) -> None:
        self._open = asyncio.Event()
        self._open.set()

    async def wait_until_open(self) -> None:
        await self._open.wait()

    def pauseProducing(self) -> None:  # noqa: N802
        self._open.clear()

    def resumeProducing(self) -> None:  # noqa: N802
        self._open.set()

    def stopProducing(self) -> None:  # noqa: N802
        self._open.set()
