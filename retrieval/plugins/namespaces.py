"""An installation serves its profile's namespace, unless it lets requests name another."""

from collections.abc import Callable
from contextvars import ContextVar
from functools import partial

from django.conf import settings
from django.http import HttpRequest, HttpResponseBase, JsonResponse

from retrieval.access import Forbidden

GetResponse = Callable[[HttpRequest], HttpResponseBase]

HEADER = "X-Plugin-Namespace"

_from_header: ContextVar[str] = ContextVar("plugin_namespace", default="")


def resolve(asked: str | None = None) -> str:
    """The namespace to work in: the one asked for, else the header's, else the profile's."""
    config = settings.EAGLE.plugins
    namespace = asked or _from_header.get() or config.default_namespace
    if namespace != config.default_namespace and not config.allow_namespace_override:
        raise Forbidden("This installation does not serve that plugin namespace.")
    return namespace


def check_header(get_response: GetResponse) -> GetResponse:
    return partial(_within_namespace, get_response)


def _within_namespace(get_response: GetResponse, request: HttpRequest) -> HttpResponseBase:
    try:
        token = _from_header.set(resolve(request.headers.get(HEADER)))
    except Forbidden as error:
        return JsonResponse({"detail": str(error)}, status=403)
    try:
        return get_response(request)
    finally:
        _from_header.reset(token)
