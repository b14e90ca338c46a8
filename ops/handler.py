"""Django's ASGI handler, for a site whose middleware and views are all synchronous."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

from asgiref.sync import sync_to_async
from django.core.handlers.asgi import ASGIHandler
from django.db import close_old_connections
from django.http import HttpRequest, HttpResponseBase
from servestatic.middleware import ServeStaticMiddleware

# Far more than run at once, since a request may wait a minute for a language model.
MAX_THREADS = 256


class ThreadedHandler(ASGIHandler):
    """Answers a request in one step, in a thread that is kept with its database connection.

    The stock one changes threads twice for each middleware, and opens a connection for each
    request.
    """

    def __init__(self) -> None:
        self.load_middleware(is_async=False)
        threads = ThreadPoolExecutor(MAX_THREADS, thread_name_prefix="request")
        self._in_thread = sync_to_async(self._respond, thread_sensitive=False, executor=threads)
        # Not in MIDDLEWARE, since it can only be asynchronous.
        self._serve = ServeStaticMiddleware(self._hand_to_thread)

    async def get_response_async(self, request: HttpRequest) -> HttpResponseBase:
        response: HttpResponseBase = await self._serve(request)
        return response

    async def _hand_to_thread(self, request: HttpRequest) -> HttpResponseBase:
        working = threading.Lock()
        try:
            return await self._in_thread(request, working)
        except asyncio.CancelledError:
            # The client has hung up. Django closes the body next, which the view may be reading.
            while working.locked():
                await asyncio.sleep(0.05)
            raise

    def _respond(self, request: HttpRequest, working: threading.Lock) -> HttpResponseBase:
        with working:
            # Django's own signals for this are sent in another thread.
            close_old_connections()
            try:
                return self.get_response(request)
            finally:
                close_old_connections()
