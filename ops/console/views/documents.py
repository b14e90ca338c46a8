from typing import Any

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from ingest.services import documents
from ops.console import activity
from ops.console.filters import DocumentFilter
from ops.console.outline import outline_of
from ops.console.paging import Page, page_of
from ops.console.views.base import Action, ConsolePage
from retrieval.errors import NotFound
from retrieval.models import Document, DocumentStatus

JOBS_SHOWN = 5


def document_page(scope: QuerySet[Document], request: HttpRequest) -> Page:
    found = DocumentFilter(request.GET, scope).qs
    return page_of(found.prefetch_related("kb").order_by("-updated_at"), request)


class DocumentList(ConsolePage):
    title = "Documents"
    template_name = "console/documents.html"
    live_template = "console/parts/documents.html"
    extra_context = {"statuses": dict(DocumentStatus.choices)}

    def content(self) -> dict[str, Any]:
        return {"page": document_page(Document.objects.live(), self.request)}


class DocumentDetail(ConsolePage):
    title = "Document"
    template_name = "console/document.html"

    def content(self) -> dict[str, Any]:
        live = Document.objects.live().select_related("kb")
        document = get_object_or_404(live, pk=self.kwargs["document_id"])
        jobs = document.jobs.filter(dismissed=False).order_by("-created_at")
        return {
            "subtitle": document.name,
            "document": document,
            "outline": outline_of(document),
            "page": page_of(document.chunks.order_by("position"), self.request),
            "jobs": list(jobs[:JOBS_SHOWN]),
        }


class DeleteDocument(Action):
    def act(self, **kwargs: Any) -> None:
        document = Document.objects.filter(pk=kwargs["document_id"]).first()
        if document is None or not documents.delete_document(document_id=document.pk):
            raise NotFound("The document had already been deleted.")
        activity.record(self.request, "Deleted", document)
        messages.success(self.request, f"Deleted {document.name}.")
