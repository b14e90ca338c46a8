from http import HTTPStatus

from django.core.exceptions import PermissionDenied
from django.db import InterfaceError, OperationalError
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.template.loader import render_to_string
from django.template.response import TemplateResponse
from django.utils.deprecation import MiddlewareMixin
from rest_framework.permissions import SAFE_METHODS
from rest_framework.response import Response

from ingest.api.uploads import IngestView
from ingest.models import TaskAudit
from ops.console import activity
from ops.console.site import site
from retrieval.errors import NotFound


class ErrorPages(MiddlewareMixin):
    """In the console an error is a page; everywhere else it stays JSON."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not request.resolver_match or request.resolver_match.namespace != site.name:
            return None
        match error:
            case Http404() | NotFound():
                advice = "There is no such page. What it showed may have been deleted."
                return _error_page(request, HTTPStatus.NOT_FOUND, advice)
            case PermissionDenied():
                advice = "Your account may not do this. A superuser can change its groups."
                return _error_page(request, HTTPStatus.FORBIDDEN, advice)
            case OperationalError() | InterfaceError():
                # Without the request, whose session and user are in the database.
                page = render_to_string("console/database_down.html")
                return HttpResponse(page, status=HTTPStatus.SERVICE_UNAVAILABLE)
        return None


class RecordApiActions(MiddlewareMixin):
    """A console session also opens the REST API, which is how the console uploads."""

    def process_response(
        self, request: HttpRequest, response: HttpResponseBase
    ) -> HttpResponseBase:
        if request.method in SAFE_METHODS or response.status_code >= HTTPStatus.BAD_REQUEST:
            return response
        if isinstance(response, Response) and request.user.is_authenticated:
            view = response.renderer_context["view"]  # type: ignore[attr-defined]
            if isinstance(view, IngestView):
                job = TaskAudit.objects.get(pk=response.data["job_id"])
                activity.record(request, "Uploaded", job)
            elif not getattr(view, "only_reads", False):
                activity.record(request, "Called the API", f"{request.method} {request.path}")
        return response


def _error_page(request: HttpRequest, status: HTTPStatus, advice: str) -> HttpResponse:
    context = site.each_context(request) | {"title": status.phrase, "advice": advice}
    return TemplateResponse(request, "console/error.html", context, status=status)
