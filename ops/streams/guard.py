"""The REST API's guard, for connections that Django's middleware does not see or has long left."""

import asyncio
import io
from collections.abc import Mapping
from contextlib import suppress
from contextvars import Context
from typing import Any

from django.contrib.auth.middleware import AuthenticationMiddleware
from django.contrib.sessions.middleware import SessionMiddleware
from django.core.exceptions import DisallowedHost
from django.core.handlers.asgi import ASGIRequest
from django.db import Error as DatabaseError
from django.http import HttpResponse
from rest_framework.exceptions import APIException
from rest_framework.views import APIView

from ops.streams.threads import read

Scope = Mapping[str, Any]

RECHECK_SECONDS = 2

_next_checks: dict[object, asyncio.Task[bool]] = {}


def request_of(scope: Scope) -> ASGIRequest:
    return ASGIRequest({**scope, "method": "GET"}, io.BytesIO())


def may_open(scope: Scope) -> bool:
    """Whether a socket may watch the whole installation. Asking counts as a request."""
    return _admits(APIView(), scope)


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
    headers = request_of(scope).headers
    caller = (asyncio.get_running_loop(), headers.get("Authorization"), headers.get("Cookie"))
    while True:
        # One check serves all of a caller's streams, of which there may be a thousand.
        if caller not in _next_checks:
            check = _check_soon(caller, scope)
            _next_checks[caller] = asyncio.create_task(check, context=Context())
        if not await asyncio.shield(_next_checks[caller]):
            return


async def _check_soon(caller: object, scope: Scope) -> bool:
    try:
        await asyncio.sleep(RECHECK_SECONDS)
    finally:
        del _next_checks[caller]
    with suppress(DatabaseError):
        # A key's KBs were checked when the stream opened, and cannot change.
        return await read(_admits, APIView(serves_limited_keys=True, throttle_classes=[]), scope)
    return True


def _admits(view: APIView, scope: Scope) -> bool:
    plain = request_of(scope)
    for middleware in (SessionMiddleware, AuthenticationMiddleware):
        middleware(lambda _: HttpResponse()).process_request(plain)
    request = view.initialize_request(plain)
    try:
        view.check_permissions(request)
        view.check_throttles(request)
    except APIException:
        return False
    return True
