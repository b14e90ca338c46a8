"""Answers every request that a page makes, since its browser can connect to nothing."""

import asyncio
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from aiohttp import ClientSession
from django.conf import settings
from playwright.async_api import Error, Request, Route

from ingest.parsing.encoding import decode
from ingest.web import client
from retrieval.errors import Refused

MAX_REQUESTS = 1000
MAX_RESOURCE_BYTES = 20 * 2**20
MAX_TOTAL_BYTES = 200 * 2**20
PARALLEL_REQUESTS = 8
QUIET_SECONDS = 0.5

_METHODS = {"GET", "HEAD", "POST"}
_NEVER_DRAWN = {"media", "ping", "eventsource", "manifest", "texttrack"}
_TEXT = {"document", "script", "stylesheet"}
# Our client sets these itself.
_OWN_HEADERS = {"host", "connection", "content-length", "accept-encoding", "cookie", "user-agent"}
# The sandbox forbids pop-ups, dialogs, downloads, forms and opening other programs.
_PAGE_POLICY = "sandbox allow-same-origin"


class Relay:
    """Serves the stored page, and fetches what it loads through `session`, if there is one."""

    def __init__(self, markup: str, session: ClientSession | None, *, runs_scripts: bool) -> None:
        self.runs_scripts = runs_scripts
        self._markup: str | None = markup
        self._session = session
        self._slots = asyncio.Semaphore(PARALLEL_REQUESTS)
        self._pending: set[asyncio.Task[dict[str, Any]]] = set()
        self._last_activity = 0.0
        self._requests_left = MAX_REQUESTS
        self._bytes_left = MAX_TOTAL_BYTES
        self._missed: Counter[str] = Counter()

    async def answer(self, route: Route) -> None:
        # The browser may be gone by the time an answer is ready.
        with suppress(Error):
            if response := await self._response_to(route.request):
                await route.fulfill(**response)
            else:
                await route.abort()

    async def quiet(self, *, at_least: float) -> None:
        await asyncio.sleep(at_least)
        while self._pending or time.monotonic() - self._last_activity < QUIET_SECONDS:
            await asyncio.sleep(0.05)

    def close(self) -> None:
        """Fail what is still loading, and whatever is asked for later."""
        self._requests_left = 0
        for fetch in self._pending:
            fetch.cancel()

    def notes(self) -> Iterator[str]:
        for cause, count in self._missed.items():
            yield f"The page was drawn without {count} of the files that it loads ({cause})."

    async def _response_to(self, request: Request) -> dict[str, Any] | None:
        if request.is_navigation_request() and request.frame.parent_frame is None:
            markup, self._markup = self._markup, None
            policy = f"{_PAGE_POLICY} allow-scripts" if self.runs_scripts else _PAGE_POLICY
            headers = {
                "Content-Type": "text/html; charset=utf-8",
                "Content-Security-Policy": policy,
            }
            # "No content" leaves the browser on the page where it is.
            return {"status": 204} if markup is None else {"body": markup, "headers": headers}
        if request.resource_type in _NEVER_DRAWN or request.method not in _METHODS:
            return None
        if self._session is None:
            self._missed["an uploaded page has no network"] += 1
            return None
        if self._requests_left <= 0 or self._bytes_left <= 0:
            self._missed["too many or too late"] += 1
            return None
        self._requests_left -= 1
        fetch = asyncio.create_task(self._fetch(self._session, request))
        self._pending.add(fetch)
        [outcome] = await asyncio.gather(fetch, return_exceptions=True)
        self._pending.remove(fetch)
        self._last_activity = time.monotonic()
        if isinstance(outcome, BaseException):
            self._missed[outcome.detail["code"] if isinstance(outcome, Refused) else "failed"] += 1
            return None
        return outcome

    async def _fetch(self, session: ClientSession, request: Request) -> dict[str, Any]:
        """Redirects are followed here, since Playwright does not intercept their later hops."""
        sent = {name: value for name, value in request.headers.items() if name not in _OWN_HEADERS}
        async with (
            self._slots,
            client.request(
                session,
                request.url,
                seconds=settings.EAGLE.ingest.url_prefetch.timeout_sec,
                method=request.method,
                headers=sent,
                body=request.post_data_buffer,
            ) as response,
        ):
            content = bytearray()
            limit = min(MAX_RESOURCE_BYTES, self._bytes_left)
            async for piece in client.pieces(response, limit=limit):
                self._bytes_left -= len(piece)
                content += piece
        body, content_type = bytes(content), response.headers.get("Content-Type", "")
        if request.resource_type in _TEXT and response.content_type.startswith("text/"):
            # Undeclared, it would be read in the page's encoding, which we changed.
            body = decode(body, declared=response.charset).encode()
            content_type = f"{response.content_type}; charset=utf-8"
        return {"status": response.status, "content_type": content_type, "body": body}
