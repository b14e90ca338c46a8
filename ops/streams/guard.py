"""The REST API's guard, for connections that Django's middleware does not see or has long left."""

import asyncio
import io
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from django.contrib.auth.middleware import AuthenticationMiddleware
from django.contrib.sessions.middleware import SessionMiddleware
from django.core.exceptions import DisallowedHost
from django.core.handlers.asgi import ASGIRequest
from django.db import Error as DatabaseError
from django.http import HttpResponse
from rest_framework.exceptions import APIException
from rest_framework.views import APIView

from ops.streams.reading import read

Scope = Mapping[str, Any]

RECHECK_SECONDS = 60


def request_of(scope: Scope) -> ASGIRequest:
    return ASGIRequest({**scope, "method": "GET"}, io.BytesIO())


def may_look(scope: Scope) -> bool:
    request = request_of(scope)
    for middleware in (SessionMiddleware, AuthenticationMiddleware):
        middleware(lambda _: HttpResponse()).process_request(request)
    view = APIView()
    try:
        view.check_permissions(view.initialize_request(request))
    except APIException:
        return False
    return True


def is_from_our_own_page_or_a_program(scope: Scope) -> bool:
    """A browser lets any page open a WebSocket with our cookies, but names that page's origin.

    Channels' validator would pass another port of the same host, or any origin if any host is.
    """
    request = request_of(scope)
    try:
        host = request.get_host()
    except DisallowedHost:
        return False
    return request.headers.get("Origin") in (None, f"http://{host}", f"https://{host}")


async def wait_until_revoked(scope: Scope) -> None:
    """A stream must not outlive a deleted key or a logout."""
    while True:
        await asyncio.sleep(RECHECK_SECONDS)
        with suppress(DatabaseError):
            if not await read(may_look, scope):
                return
