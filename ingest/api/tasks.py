from datetime import datetime
from typing import Any

import django_filters
from django.db.models import Q, QuerySet
from django.utils.functional import cached_property
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from ingest.jobs import waiting
from ingest.models import Status, TaskAudit, TaskEvent
from ingest.services import jobs
from retrieval.api.deleted import answers_deleted
from retrieval.api.narrowed import Narrowed
from retrieval.api.pagination import Page
from retrieval.api.replies import TextOrNull
from retrieval.lookups import containing

JOB_ID_PATTERN = r"[\w:-]{1,64}"


class LogEntrySerializer(serializers.Serializer[TaskEvent]):
    ts = serializers.DateTimeField(source="created_at")
    msg = serializers.CharField(source="message")
    level = serializers.CharField()
    # Other names that clients of EagleRAG look for.
    time = serializers.DateTimeField(allow_null=True)
    timestamp = serializers.DateTimeField(allow_null=True)
    severity = serializers.CharField(allow_null=True)
    message = serializers.CharField()
    event = serializers.CharField(source="status")
    text = serializers.CharField(allow_null=True)


class TaskSerializer(serializers.ModelSerializer[TaskAudit]):
    document_id = serializers.UUIDField(allow_null=True)
    source_uri = TextOrNull()
    kb_name = TextOrNull()
    error = TextOrNull()
    next_attempt_at = serializers.SerializerMethodField()
    waiting_reason = serializers.SerializerMethodField()
    logs = LogEntrySerializer(source="events", many=True)

    class Meta:
        model = TaskAudit
        fields = [
            *("job_id", "document_id", "name", "source_uri", "kb_name", "pipeline"),
            *("status", "status_phase", "progress", "current", "total", "error", "cancelled"),
            *("attempts", "next_attempt_at", "waiting_reason", "logs", "created_at", "updated_at"),
        ]

    @cached_property
    def waits(self) -> waiting.Waits:
        # A place in the queue tells of other KBs' jobs.
        return waiting.Waits(tells_places=self.context["grant"].kb_ids is None)

    def get_next_attempt_at(self, job: TaskAudit) -> datetime | None:
        return waiting.next_attempt_at(job)

    def get_waiting_reason(self, job: TaskAudit) -> str | None:
        return self.waits.reason(job)


class TaskLogsSerializer(serializers.Serializer[TaskAudit]):
    job_id = serializers.CharField()
    logs = LogEntrySerializer(source="events", many=True)


class RetriedSerializer(serializers.Serializer[TaskAudit]):
    job_id = serializers.CharField()
    status = serializers.ChoiceField(Status.choices)
    retried = serializers.BooleanField(default=True)


class TaskFilter(django_filters.FilterSet):
    pipeline = django_filters.CharFilter()
    status = django_filters.CharFilter()
    kb_name = django_filters.CharFilter()
    q = django_filters.CharFilter(method="matching", label="Part of a name or an id")

    def matching(self, tasks: QuerySet[TaskAudit], name: str, text: str) -> QuerySet[TaskAudit]:
        return tasks.filter(
            Q(job_id__icontains=text) | Q(subject__icontains=text) | containing("name", text)
        )


class TaskPage(Page):
    fields = Page.fields | {"error": {"type": "string", "nullable": True}}

    def get_paginated_response(self, data: Any) -> Response:
        response = super().get_paginated_response(data)
        # EagleRAG's clients look for it. Here a failure is an error status.
        response.data["error"] = None
        return response


class TaskViewSet(Narrowed, viewsets.ReadOnlyModelViewSet[TaskAudit]):
    """Jobs, newest first."""

    queryset = (
        TaskAudit.objects.listed().prefetch_related("events", "stages").order_by("-created_at")
    )
    serializer_class = TaskSerializer
    filterset_class = TaskFilter
    pagination_class = TaskPage
    lookup_field = "job_id"
    lookup_value_regex = JOB_ID_PATTERN

    @answers_deleted
    def destroy(self, request: Request, **kwargs: Any) -> Response:
        """Drop a job's record from the lists. Its work and its document are untouched."""
        jobs.dismiss(job_id=self.get_object().pk)
        return Response({"deleted": True})

    @extend_schema(responses=TaskLogsSerializer)
    @action(detail=True)
    def logs(self, request: Request, **kwargs: Any) -> Response:
        """A job's story, oldest line first."""
        return Response(TaskLogsSerializer(self.get_object()).data)

    @extend_schema(request=None, responses=RetriedSerializer)
    @action(detail=True, methods=["post"])
    def retry(self, request: Request, **kwargs: Any) -> Response:
        """Run a failed or cancelled job again, from its last checkpoint."""
        return Response(RetriedSerializer(jobs.retry(job_id=self.get_object().pk)).data)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def cancel(self, request: Request, **kwargs: Any) -> Response:
        """Stop a job. It ends as failed, and nothing of its document can be found."""
        return Response(self.get_serializer(jobs.cancel(job_id=self.get_object().pk)).data)
