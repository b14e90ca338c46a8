"""Every error leaves the API as `{"detail": ...}`."""

import errno
import logging
from collections.abc import Iterator
from typing import Any

from django.core.exceptions import DisallowedHost
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, JsonResponse
from rest_framework.exceptions import ParseError, ValidationError
from rest_framework.response import Response
from rest_framework.views import exception_handler

from retrieval import access, errors
from retrieval.search.results import SearchFailed

logger = logging.getLogger(__name__)

STATUS_CODES: dict[type[Exception], int] = {
    access.Forbidden: 403,
    errors.NotFound: 404,
    errors.FileMissing: 404,
    errors.Conflict: 409,
    errors.Unavailable: 503,
    SearchFailed: 503,
    errors.DiskFull: 507,
}


def handle_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    if _is_disk_full(error):
        error = errors.DiskFull()
    if isinstance(error, errors.Unavailable) and error.component == errors.Component.FILES:
        return Response({"detail": str(error)}, 502)
    if status := STATUS_CODES.get(type(error)):
        return Response({"detail": str(error)}, status)
    if isinstance(error, errors.Refused):
        return Response({"detail": error.detail}, 422)
    if isinstance(error, ValidationError | ParseError):
        source = "query" if context["request"].method == "GET" else "body"
        return Response({"detail": list(_problems(error.detail, [source]))}, 422)
    if isinstance(error, OperationalError | InterfaceError):
        logger.error("The database failed: %s", error)
        return Response({"detail": "The database is unavailable. Try again shortly."}, 503)
    return exception_handler(error, context)


def not_found(request: HttpRequest, exception: Exception) -> JsonResponse:
    return JsonResponse({"detail": "Not found."}, status=404)


def bad_request(request: HttpRequest, exception: Exception) -> JsonResponse:
    unknown_host = isinstance(exception, DisallowedHost)
    detail = "This host name is not in app.allowed_hosts." if unknown_host else "Bad request."
    return JsonResponse({"detail": detail}, status=400)


def server_error(request: HttpRequest) -> JsonResponse:
    return JsonResponse({"detail": "Something went wrong. The log has the cause."}, status=500)


def _is_disk_full(error: Exception) -> bool:
    cause = error.__cause__
    return (
        getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
        or getattr(cause, "sqlite_errorname", None) == "SQLITE_FULL"
        or getattr(cause, "sqlstate", None) == "53100"
    )


def _problems(detail: Any, location: list[str | int]) -> Iterator[dict[str, Any]]:
    if isinstance(detail, dict):
        for field, inner in detail.items():
            yield from _problems(inner, location + ([] if field == "non_field_errors" else [field]))
    elif isinstance(detail, list):
        for inner in detail:
            yield from _problems(inner, location)
    else:
        yield {"loc": location, "msg": str(detail), "type": detail.code}
