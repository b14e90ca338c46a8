from typing import Any

from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.functional import cached_property
from django.views.generic import FormView

from ingest import selectors
from ingest.models import TaskAudit
from ingest.services import knowledge_bases, reparsing, uploads
from ops.console import activity
from ops.console.forms import ConfirmNameForm, KnowledgeBaseForm, ModelsForm, NewKnowledgeBaseForm
from ops.console.paging import page_of
from ops.console.views.base import Action, ConsolePage, OperatorsOnly, StartsJob
from ops.console.views.documents import document_page
from retrieval.errors import Conflict
from retrieval.models import KnowledgeBase


class KnowledgeBaseList(ConsolePage):
    title = "Knowledge bases"
    template_name = "console/kbs.html"

    def content(self) -> dict[str, Any]:
        return {"page": page_of(selectors.kbs_with_totals().order_by("name"), self.request)}


class AboutKnowledgeBase(ConsolePage):
    @cached_property
    def kb(self) -> KnowledgeBase:
        return selectors.kbs_with_totals().named(self.kwargs["name"])

    def content(self) -> dict[str, Any]:
        return {"kb": self.kb, "subtitle": self.kb.display_name}


class KnowledgeBaseDetail(AboutKnowledgeBase):
    title = "Knowledge base"
    template_name = "console/kb.html"
    live_template = "console/parts/kb.html"

    def content(self) -> dict[str, Any]:
        return super().content() | {
            "page": document_page(self.kb.documents.live(), self.request),
            "max_file_bytes": settings.EAGLE.ingest.limits.max_file_bytes,
        }


class CreateKnowledgeBase(OperatorsOnly, ConsolePage, FormView[NewKnowledgeBaseForm]):
    title = "New knowledge base"
    template_name = "console/kb_form.html"
    form_class = NewKnowledgeBaseForm

    def form_valid(self, form: NewKnowledgeBaseForm) -> HttpResponse:
        try:
            kb = knowledge_bases.create_kb(**form.cleaned_data)
        except Conflict as conflict:
            form.add_error("name", str(conflict))
            return self.form_invalid(form)
        activity.record(self.request, "Created", kb)
        return redirect("admin:kb", kb.name)


class EditKnowledgeBase(OperatorsOnly, AboutKnowledgeBase, FormView[KnowledgeBaseForm]):
    title = "Edit knowledge base"
    template_name = "console/kb_form.html"
    form_class = KnowledgeBaseForm

    def get_initial(self) -> dict[str, Any]:
        return {field: getattr(self.kb, field) for field in KnowledgeBaseForm.Meta.fields}

    def form_valid(self, form: KnowledgeBaseForm) -> HttpResponse:
        knowledge_bases.update_kb(kb=self.kb, **form.cleaned_data)
        activity.record(self.request, "Edited", self.kb)
        return redirect("admin:kb", self.kb.name)


class DeleteKnowledgeBase(OperatorsOnly, AboutKnowledgeBase, FormView[ConfirmNameForm]):
    title = "Delete knowledge base"
    template_name = "console/kb_delete.html"
    form_class = ConfirmNameForm

    def get_form_kwargs(self) -> dict[str, Any]:
        return super().get_form_kwargs() | {"expected": self.kb.name}

    def form_valid(self, form: ConfirmNameForm) -> HttpResponse:
        knowledge_bases.delete_kb(kb=self.kb)
        activity.record(self.request, "Deleted", self.kb)
        messages.success(self.request, f"Deleted {self.kb.name}. A job is removing its files.")
        return redirect("admin:kbs")


class AddWebAddress(Action):
    def act(self, **kwargs: Any) -> None:
        kb = KnowledgeBase.objects.named(kwargs["name"])
        job = uploads.submit_url(kb=kb, url=self.request.POST.get("url", "").strip()).job
        activity.record(self.request, "Added", job)
        messages.success(self.request, f"Fetching {job.name}.")


class RebuildKnowledgeBase(StartsJob):
    deed = "Started a rebuild"

    def start(self, **kwargs: Any) -> TaskAudit:
        return knowledge_bases.rebuild_kb(kb=KnowledgeBase.objects.named(kwargs["name"]))


class ReparseKnowledgeBase(StartsJob):
    deed = "Started parsing again"

    def start(self, **kwargs: Any) -> TaskAudit:
        return reparsing.reparse_kb(kb=KnowledgeBase.objects.named(kwargs["name"]))


class ChangeModels(OperatorsOnly, AboutKnowledgeBase, FormView[ModelsForm]):
    title = "Change model"
    template_name = "console/kb_models.html"
    form_class = ModelsForm

    def get_initial(self) -> dict[str, Any]:
        return {field: getattr(self.kb, field) for field in ModelsForm.base_fields}

    def form_valid(self, form: ModelsForm) -> HttpResponse:
        try:
            job = knowledge_bases.rebuild_kb(kb=self.kb, **form.cleaned_data)
        except Conflict as conflict:
            form.add_error(None, str(conflict))
            return self.form_invalid(form)
        activity.record(self.request, "Started a change of model", job)
        return redirect("admin:job", job.pk)
