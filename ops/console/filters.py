"""What the lists can be narrowed by. Every filter is in the URL, so a view can be shared."""

import re
from datetime import datetime
from typing import Any
from uuid import UUID

import django_filters
from django.db.models import Exists, OuterRef, Q, QuerySet, Value
from django.db.models.functions import Concat
from django.db.models.lookups import Exact
from django.utils.functional import cached_property

from ingest.models import Delivery, Pipeline, Queue, Stage, Status, TaskAudit
from retrieval.lookups import containing
from retrieval.models import Document, DocumentStatus

# No index finds part of a name, so that search goes back this many jobs unless told to go on.
SEARCHED_JOBS = 100_000
STAGE_STATES = {
    "running": [Stage.State.RUNNING],
    "queued": [Stage.State.QUEUED],
    "retrying": Stage.HELD_BACK,
}
JOB_STATES = {
    "running": "Running",
    "queued": "Queued",
    "retrying": "Retrying",
    Status.SUCCESS.value: "Succeeded",
    Status.FAILED.value: "Failed",
}
ID_PREFIX = re.compile(r"[0-9a-f]{8}[\w:-]*", re.ASCII)


def id_starts_with(prefix: str) -> Q:
    # SQLite uses no index for LIKE. The range gives it one, and holds in any collation.
    return Q(pk__startswith=prefix, pk__range=(prefix[:8], f"{prefix[:8]}z"))


class JobFilter(django_filters.FilterSet):
    state = django_filters.ChoiceFilter(choices=list(JOB_STATES.items()), method="in_state")
    queue = django_filters.ChoiceFilter(choices=Queue.choices, method="on_queue")
    kind = django_filters.ChoiceFilter("pipeline", choices=Pipeline.choices, method="equal")
    kb = django_filters.CharFilter("kb_name", method="equal")
    q = django_filters.CharFilter(method="matching")

    def equal(self, jobs: QuerySet[TaskAudit], column: str, value: str) -> QuerySet[TaskAudit]:
        if column == self.narrowest_column:
            return jobs.filter(**{column: value})
        # Given several indexes, SQLite may walk one that holds most jobs. This hides the column's.
        return jobs.filter(Exact(Concat(column, Value("")), value))

    def in_state(self, jobs: QuerySet[TaskAudit], name: str, state: str) -> QuerySet[TaskAudit]:
        if state not in STAGE_STATES:
            return self.equal(jobs, "status", state)
        return jobs.filter(pk__in=Stage.objects.filter(state__in=STAGE_STATES[state]).values("job"))

    def on_queue(self, jobs: QuerySet[TaskAudit], name: str, queue: str) -> QuerySet[TaskAudit]:
        if self.wants_ended_jobs:
            return jobs.filter(Exists(Stage.objects.filter(job=OuterRef("pk"), queue=queue)))
        return jobs.filter(pk__in=Stage.objects.unfinished().filter(queue=queue).values("job"))

    def matching(self, jobs: QuerySet[TaskAudit], name: str, text: str) -> QuerySet[TaskAudit]:
        if self.found_by_id:
            return jobs.filter(pk__in=self.found_by_id)
        if self.searched_since:
            jobs = jobs.filter(created_at__gt=self.searched_since)
        return jobs.filter(containing("name", text))

    @property
    def wants_ended_jobs(self) -> bool:
        return self.form.cleaned_data.get("state") in (Status.SUCCESS, Status.FAILED)

    @cached_property
    def narrowest_column(self) -> str | None:
        """The one whose filter leaves the fewest jobs. None if ids or stages narrow them more."""
        asked = self.form.cleaned_data
        by_stage = asked.get("state") in STAGE_STATES or asked.get("queue")
        if self.found_by_id or (by_stage and not self.wants_ended_jobs):
            return None
        if asked.get("kind") and asked["kind"] != Pipeline.INGEST:
            return "pipeline"
        return "kb_name" if asked.get("kb") and asked.get("state") != Status.FAILED else "status"

    @cached_property
    def found_by_id(self) -> list[str]:
        """The jobs that the text names by their id, the start of it, or their document's id."""
        text = self.form.cleaned_data.get("q", "")
        if not ID_PREFIX.fullmatch(text):
            return []
        named = id_starts_with(text)
        if document_id := _uuid(text):
            named |= Q(document=document_id)
        return list(TaskAudit.objects.filter(named).values_list("pk", flat=True))

    @cached_property
    def searched_since(self) -> datetime | None:
        """Where a search by name stopped, if it left older jobs out."""
        if not self.form.cleaned_data.get("q") or self.found_by_id or "older" in self.data:
            return None
        moments = TaskAudit.objects.order_by("-created_at").values_list("created_at", flat=True)
        return moments[SEARCHED_JOBS:].first()


class DocumentFilter(django_filters.FilterSet):
    status = django_filters.ChoiceFilter(choices=DocumentStatus.choices)
    kb = django_filters.CharFilter("kb__name")
    q = django_filters.CharFilter(method="matching")

    def matching(self, documents: QuerySet[Document], name: str, text: str) -> QuerySet[Document]:
        if document_id := _uuid(text):
            return documents.filter(pk=document_id)
        return documents.filter(containing("name", text))


class DeadLetterFilter(django_filters.FilterSet):
    cause = django_filters.CharFilter()


class DeliveryFilter(django_filters.FilterSet):
    state = django_filters.ChoiceFilter(choices=Delivery.State.choices)


class NotificationFilter(django_filters.FilterSet):
    show = django_filters.ChoiceFilter(choices=[("unread", "Unread")], method="unread")

    def unread(self, notifications: Any, name: str, value: str) -> Any:
        return notifications.unread()


class ActivityFilter(django_filters.FilterSet):
    user = django_filters.CharFilter("user__username")
    q = django_filters.CharFilter("object_repr", lookup_expr="icontains")


def _uuid(text: str) -> UUID | None:
    try:
        return UUID(text)
    except ValueError:
        return None
