from typing import Any

from django.contrib import messages
from django.db.models import Count, Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils.functional import cached_property
from django.views.generic import FormView

from ingest.jobs import waiting
from ingest.models import Delivery, Webhook
from ingest.services import webhooks
from ingest.webhooks.delivery import job_of
from ops.console import activity
from ops.console.filters import DeliveryFilter
from ops.console.forms import WebhookForm
from ops.console.paging import page_of
from ops.console.views.base import Action, ConsolePage, SuperusersOnly
from retrieval.wording import counted


def with_totals() -> QuerySet[Webhook]:
    totals = {
        state: Count("deliveries", filter=Q(deliveries__state=state))
        for state in Delivery.State.values
    }
    return Webhook.objects.annotate(**totals)


class WebhookList(SuperusersOnly, ConsolePage):
    title = "Webhooks"
    template_name = "console/webhooks.html"

    def content(self) -> dict[str, Any]:
        return {"page": page_of(with_totals().order_by("name", "id"), self.request)}


class AboutWebhook(SuperusersOnly, ConsolePage):
    @cached_property
    def webhook(self) -> Webhook:
        return get_object_or_404(with_totals(), pk=self.kwargs["pk"])

    def content(self) -> dict[str, Any]:
        return {"webhook": self.webhook, "subtitle": self.webhook.name}


class WebhookDetail(AboutWebhook):
    title = "Webhook"
    template_name = "console/webhook.html"
    live_template = "console/parts/deliveries.html"
    extra_context = {"states": dict(Delivery.State.choices)}

    def content(self) -> dict[str, Any]:
        found = DeliveryFilter(self.request.GET, self.webhook.deliveries.order_by("-id")).qs
        job = job_of(self.webhook)
        return super().content() | {
            "page": page_of(found, self.request),
            "job": job,
            "next_attempt_at": job and waiting.next_attempt_at(job),
        }


class CreateWebhook(SuperusersOnly, ConsolePage, FormView[WebhookForm]):
    title = "New webhook"
    template_name = "console/webhook_form.html"
    form_class = WebhookForm

    def form_valid(self, form: WebhookForm) -> HttpResponse:
        webhook = webhooks.create_webhook(**form.cleaned_data)
        activity.record(self.request, "Created", webhook)
        return redirect("admin:webhook", webhook.pk)


class EditWebhook(AboutWebhook, FormView[WebhookForm]):
    title = "Edit webhook"
    template_name = "console/webhook_form.html"
    form_class = WebhookForm

    def get_initial(self) -> dict[str, Any]:
        return {field: getattr(self.webhook, field) for field in WebhookForm.base_fields}

    def form_valid(self, form: WebhookForm) -> HttpResponse:
        webhooks.update_webhook(webhook=self.webhook, **form.cleaned_data)
        activity.record(self.request, "Edited", self.webhook)
        return redirect("admin:webhook", self.webhook.pk)


class WebhookAction(SuperusersOnly, Action):
    def treat(self, webhook: Webhook) -> str:
        """Do it, and say what was done."""
        raise NotImplementedError

    def act(self, **kwargs: Any) -> None:
        webhook = get_object_or_404(Webhook, pk=kwargs["pk"])
        done = self.treat(webhook)
        activity.record(self.request, done, webhook)
        messages.success(self.request, f"{done}.")


class SendTest(WebhookAction):
    def treat(self, webhook: Webhook) -> str:
        webhooks.send_test(webhook=webhook)
        return "Queued a test event"


class Resend(WebhookAction):
    def treat(self, webhook: Webhook) -> str:
        count = webhooks.resend(webhook=webhook, delivery_id=self.kwargs.get("delivery_id"))
        return f"Queued {counted(count, 'event')} again"


class ReplaceSecret(WebhookAction):
    def treat(self, webhook: Webhook) -> str:
        webhooks.replace_secret(webhook=webhook)
        return "Replaced the secret"


class DeleteWebhook(WebhookAction):
    def treat(self, webhook: Webhook) -> str:
        webhooks.delete_webhook(webhook=webhook)
        return "Deleted the webhook"

    def next_url(self) -> str:
        return reverse("admin:webhooks")
