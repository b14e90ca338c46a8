"""The log stream over a WebSocket: each event is a JSON frame `{id, event, data}`."""

import asyncio
from contextlib import aclosing

from channels.exceptions import DenyConnection
from channels.generic.websocket import AsyncWebsocketConsumer
from django.db import Error as DatabaseError
from rest_framework.exceptions import ValidationError

from ops.streams import guard
from ops.streams.log_query import LogFilter, LogQuerySerializer
from ops.streams.logs import log_events
from ops.streams.racing import until_one_ends
from ops.streams.threads import read

ACCESS_REVOKED = 4403


class LogConsumer(AsyncWebsocketConsumer):
    streaming: asyncio.Task[None] | None = None

    async def connect(self) -> None:
        if not guard.is_from_our_own_page_or_a_program(self.scope):
            raise DenyConnection
        query = LogQuerySerializer(data=guard.request_of(self.scope).GET)
        try:
            if not await read(guard.may_open, self.scope):
                raise DenyConnection
            wanted, after = await read(query.locate)
        except (ValidationError, DatabaseError):
            raise DenyConnection from None
        await self.accept()
        self.streaming = asyncio.create_task(self.stream(wanted, after))

    async def disconnect(self, code: int) -> None:
        if self.streaming:
            self.streaming.cancel()
            await asyncio.wait([self.streaming])

    async def stream(self, wanted: LogFilter, after: int) -> None:
        await until_one_ends(self.send_lines(wanted, after), guard.wait_until_revoked(self.scope))
        await self.close(ACCESS_REVOKED)

    async def send_lines(self, wanted: LogFilter, after: int) -> None:
        async with aclosing(log_events(wanted, after)) as batches:
            async for batch in batches:
                for event in batch:
                    await self.send(event.frame)
