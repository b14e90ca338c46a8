"""Gives each request an id, a span and a place in the metrics."""

import re
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http import HTTPMethod
from typing import Any

from asgiref.sync import iscoroutinefunction
from django.http import HttpRequest, HttpResponseBase
from django.utils.decorators import sync_and_async_middleware
from opentelemetry import trace

from ops.telemetry import metrics, tracing
from retrieval import telemetry

HEADER = "X-Request-ID"
USABLE_ID = re.compile(r"[\w.:-]{1,64}", re.ASCII)

Finish = Callable[[HttpResponseBase], HttpResponseBase]


@sync_and_async_middleware
def observe_requests(get_response: Callable[[HttpRequest], Any]) -> Callable[[HttpRequest], Any]:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        with _observed(request) as finish:
            return finish(get_response(request))

    async def async_middleware(request: HttpRequest) -> HttpResponseBase:
        with _observed(request) as finish:
            return finish(await get_response(request))

    return async_middleware if iscoroutinefunction(get_response) else middleware


@contextmanager
def _observed(request: HttpRequest) -> Iterator[Finish]:
    started = time.monotonic()
    offered = request.headers.get(HEADER, "")
    request_id = offered if USABLE_ID.fullmatch(offered) else uuid.uuid4().hex
    request.request_id = request_id  # type: ignore[attr-defined]
    # Labels come from fixed sets, or any client could make the metrics grow without end.
    method = str(request.method) if request.method in HTTPMethod.__members__ else "OTHER"

    def finish(response: HttpResponseBase) -> HttpResponseBase:
        view = request.resolver_match.view_name if request.resolver_match else "none"
        status = response.status_code
        metrics.REQUEST_SECONDS.labels(method, view, status).observe(time.monotonic() - started)
        span.update_name(f"{method} {view}")
        span.set_attribute("http.response.status_code", status)
        if status >= 500:
            span.set_status(trace.StatusCode.ERROR)
        response[HEADER] = request_id
        return response

    with (
        telemetry.bound(request_id=request_id),
        telemetry.tracer.start_as_current_span(
            method,
            context=tracing.parent_of_request(request.headers),
            kind=trace.SpanKind.SERVER,
            attributes={
                "http.request.method": method,
                "url.path": request.path,
                "request_id": request_id,
            },
        ) as span,
    ):
        yield finish
