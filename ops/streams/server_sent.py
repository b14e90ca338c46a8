"""Server-sent events from an ordinary view.

Django keeps a thread for a request until the response has ended.
`StreamingHandler` therefore lets it finish the request first, and sends the events afterwards.
"""

from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Mapping
from contextlib import aclosing
from typing import Any

from django.http import HttpRequest, HttpResponseBase, StreamingHttpResponse

from ops.handler import ThreadedHandler
from ops.streams import guard
from ops.streams.events import Event
from ops.streams.racing import until_one_ends

Message = Mapping[str, Any]


class EventStream(StreamingHttpResponse):
    def __init__(self, batches: AsyncGenerator[list[Event], None]) -> None:
        self.batches = batches
        # The second keeps nginx from holding events back.
        headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
        super().__init__(self._encode(), content_type="text/event-stream", headers=headers)

    async def _encode(self) -> AsyncIterator[bytes]:
        async for batch in self.batches:
            yield b"".join(event.server_sent for event in batch)


class Exchange:
    """One request's `receive` and `send`, and what Django left to be done with them."""

    def __init__(
        self, receive: Callable[[], Awaitable[Message]], send: Callable[[Message], Awaitable[None]]
    ) -> None:
        self._receive, self._send = receive, send
        self.stream: EventStream | None = None
        self.is_open = True

    async def __call__(self, message: Message) -> None:
        await self._send(message)

    async def receive(self) -> Any:
        message = await self._receive()
        self.is_open = message["type"] != "http.disconnect"
        return message

    async def wait_until_closed(self) -> None:
        while self.is_open:
            await self.receive()


def is_connected(request: HttpRequest) -> bool:
    exchange: Exchange | None = getattr(request, "scope", {}).get("exchange")
    return exchange is None or exchange.is_open


class StreamingHandler(ThreadedHandler):
    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        exchange = Exchange(receive, send)
        scope = {**scope, "exchange": exchange}
        await super().__call__(scope, exchange.receive, exchange)
        if (stream := exchange.stream) is None:
            return
        async with aclosing(stream.batches):
            await until_one_ends(
                super().send_response(stream, send),
                exchange.wait_until_closed(),
                self._end_when_revoked(scope, send),
            )

    async def send_response(self, response: HttpResponseBase, send: Any) -> None:
        if isinstance(response, EventStream):
            send.stream = response
        else:
            await super().send_response(response, send)

    async def _end_when_revoked(self, scope: Any, send: Any) -> None:
        await guard.wait_until_revoked(scope)
        await send({"type": "http.response.body"})
