import json
from typing import Any

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.functional import cached_property
from django.views.generic import FormView

from ingest.models import TaskAudit
from ingest.services import documents, labels, reparsing
from ops.console import activity
from ops.console.filters import DocumentFilter
from ops.console.forms import LabelsForm
from ops.console.paging import Page, page_of
from ops.console.views.base import Action, ConsolePage, OperatorsOnly, StartsJob
from retrieval.errors import NotFound, Refused
from retrieval.models import Document, DocumentStatus

JOBS_SHOWN = 5
PICTURES_SHOWN = 5


def as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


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


class AboutDocument(ConsolePage):
    @cached_property
    def document(self) -> Document:
        live = Document.objects.live().select_related("kb")
        return get_object_or_404(live, pk=self.kwargs["document_id"])

    @cached_property
    def tags(self) -> list[str]:
        return sorted(self.document.tags.filter(by_user=True).values_list("name", flat=True))

    def content(self) -> dict[str, Any]:
        return {"subtitle": self.document.name, "document": self.document}


class DocumentDetail(AboutDocument):
    title = "Document"
    template_name = "console/document.html"

    def content(self) -> dict[str, Any]:
        document = self.document
        jobs = document.jobs.filter(dismissed=False).order_by("-created_at")
        pictures = list(document.images.all()[: PICTURES_SHOWN + 1])
        return super().content() | {
            "tags": self.tags,
            "external_ids": [*document.external_ids.all(), *document.promised_ids.all()],
            # As pairs, since to a template `metadata.items` could be a name in it.
            "metadata": [(name, as_text(value)) for name, value in document.metadata.items()],
            "pictures": pictures[:PICTURES_SHOWN],
            "has_more_pictures": len(pictures) > PICTURES_SHOWN,
            "outline": document.sections.defer("summary"),
            "page": page_of(document.chunks.order_by("position"), self.request),
            "jobs": list(jobs[:JOBS_SHOWN]),
        }


class DocumentPictures(AboutDocument):
    title = "Pictures"
    template_name = "console/document_pictures.html"

    def content(self) -> dict[str, Any]:
        return super().content() | {"page": page_of(self.document.images.all(), self.request)}


class EditLabels(OperatorsOnly, AboutDocument, FormView[LabelsForm]):
    title = "Tags and metadata"
    template_name = "console/document_labels.html"
    form_class = LabelsForm

    def get_initial(self) -> dict[str, Any]:
        metadata = json.dumps(self.document.metadata, ensure_ascii=False, indent=2)
        return {"tags": "\n".join(self.tags), "metadata": metadata}

    def form_valid(self, form: LabelsForm) -> HttpResponse:
        try:
            labels.relabel(document=self.document, **form.cleaned_data)
        except Refused as refusal:
            form.add_error(None, str(refusal))
            return self.form_invalid(form)
        activity.record(self.request, "Edited", self.document)
        return redirect("admin:document", self.document.pk)


class ReparseDocument(StartsJob):
    deed = "Started parsing again"

    def start(self, **kwargs: Any) -> TaskAudit:
        document = get_object_or_404(Document.objects.live(), pk=kwargs["document_id"])
        return reparsing.reparse_document(document=document)


class DeleteDocument(Action):
    def act(self, **kwargs: Any) -> None:
        document = Document.objects.filter(pk=kwargs["document_id"]).first()
        if document is None or not documents.delete_document(document_id=document.pk):
            raise NotFound("The document had already been deleted.")
        activity.record(self.request, "Deleted", document)
        messages.success(self.request, f"Deleted {document.name}.")
