"""Tells readers through Redis that there are new lines. They also poll, so a miss only delays."""

import asyncio
import time
from contextlib import suppress
from typing import Any

from channels.layers import get_channel_layer

# Not the default layer, which each consumer would join, and so fail while Redis is down.
LAYER = "wake_ups"
GROUP = "logs"
SEND_TIMEOUT = 0.25
SECONDS_TO_SPARE_A_FAILED_LAYER = 5

# A listener that is leaving would otherwise close the next one's subscription.
_listening = asyncio.Lock()


def layer() -> Any:
    """None without Redis."""
    return get_channel_layer(LAYER)


class Waker:
    """The sending side, for one thread that has no event loop of its own."""

    def __init__(self) -> None:
        self._runner: asyncio.Runner | None = None
        self._failed_at = float("-inf")

    def wake_readers(self) -> None:
        if time.monotonic() < self._failed_at + SECONDS_TO_SPARE_A_FAILED_LAYER or not layer():
            return
        try:
            # The layer keeps a connection for each loop, so the loop is kept between sends.
            self._runner = self._runner or asyncio.Runner()
            self._runner.run(self._send())
        except Exception:
            self._failed_at = time.monotonic()

    def close(self) -> None:
        runner, self._runner = self._runner, None
        if runner:
            runner.close()

    async def _send(self) -> None:
        async with asyncio.timeout(SEND_TIMEOUT):
            await layer().group_send(GROUP, {"type": "wake"})


async def listen(woken: asyncio.Event) -> None:
    """Set `woken` at each wake-up, until cancelled."""
    while channels := layer():
        with suppress(Exception):
            async with _listening:
                try:
                    channel = await channels.new_channel()
                    await channels.group_add(GROUP, channel)
                    while await channels.receive(channel):
                        woken.set()
                finally:
                    # Or the layer would go on polling its connection with nobody listening.
                    with suppress(Exception):
                        await channels.flush()
        await asyncio.sleep(SECONDS_TO_SPARE_A_FAILED_LAYER)
