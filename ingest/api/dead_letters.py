from typing import Any

import django_filters
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from ingest.api.common import validated
from ingest.api.tasks import JOB_ID_PATTERN, LogEntrySerializer, RetriedSerializer
from ingest.models import DeadLetter, TaskAudit
from ingest.services import dead_letters
from retrieval.api.auth import grant_of
from retrieval.api.deleted import answers_deleted
from retrieval.api.narrowed import Narrowed
from retrieval.errors import NotFound


class DeadLetterSerializer(serializers.ModelSerializer[DeadLetter]):
    job_id = serializers.CharField()
    timestamp = serializers.DateTimeField(source="created_at")
    history = LogEntrySerializer(source="job.events", many=True)
    traceback = serializers.SerializerMethodField(help_text="Empty for a key with only some KBs.")

    class Meta:
        model = DeadLetter
        fields = [
            *("job_id", "task_name", "payload", "cause", "error"),
            *("traceback", "history", "timestamp"),
        ]

    def get_traceback(self, letter: DeadLetter) -> str:
        return letter.traceback if self.context["grant"].kb_ids is None else ""


class DeadLetterFilter(django_filters.FilterSet):
    kb_name = django_filters.CharFilter("job__kb_name")
    cause = django_filters.CharFilter()
    error = django_filters.CharFilter(lookup_expr="icontains")


class SelectionSerializer(serializers.Serializer[Any]):
    job_ids = serializers.ListField(child=serializers.CharField(), default=list, max_length=1000)
    kb_name = serializers.CharField(default="")
    cause = serializers.CharField(default="")
    error = serializers.CharField(default="", help_text="Part of the error's text.")
    all = serializers.BooleanField(default=False, help_text="Needed if nothing else is given.")
    dry_run = serializers.BooleanField(default=False)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if not any(value for name, value in attrs.items() if name != "dry_run"):
            raise serializers.ValidationError("Give job_ids, a filter, or all.")
        return attrs


class TreatedSerializer(serializers.Serializer[dead_letters.Treated]):
    job_ids = serializers.ListField(child=serializers.CharField())
    skipped = serializers.DictField(child=serializers.CharField(), help_text="Reasons, by job id.")


class DeadLetterViewSet(Narrowed, viewsets.ReadOnlyModelViewSet[DeadLetter]):
    """Jobs that gave up, newest first. Reading changes nothing."""

    queryset = DeadLetter.objects.open().prefetch_related("job__events").order_by("-created_at")
    serializer_class = DeadLetterSerializer
    filterset_class = DeadLetterFilter
    kb_field = "job__kb"
    lookup_field = "job_id"
    lookup_value_regex = JOB_ID_PATTERN

    @answers_deleted
    def destroy(self, request: Request, job_id: str) -> Response:
        """Discard a dead letter. Its job stays failed."""
        dead_letters.discard(job_id=self._within_reach(job_id))
        return Response({"deleted": True})

    @extend_schema(request=None, responses=RetriedSerializer)
    @action(detail=True, methods=["post"])
    def replay(self, request: Request, job_id: str) -> Response:
        """Run the job again. Of two replays at once, the second gets 409."""
        job = dead_letters.replay(job_id=self._within_reach(job_id))
        return Response(RetriedSerializer(job).data)

    @extend_schema(
        operation_id="dead_letters_replay_many",
        request=SelectionSerializer,
        responses=TreatedSerializer,
    )
    @action(detail=False, methods=["post"], url_path="replay")
    def replay_many(self, request: Request) -> Response:
        """Replay every dead letter that matches."""
        return self._treat(request, dead_letters.replay)

    @extend_schema(request=SelectionSerializer, responses=TreatedSerializer)
    @action(detail=False, methods=["post"], url_path="discard")
    def discard_many(self, request: Request) -> Response:
        """Discard every dead letter that matches."""
        return self._treat(request, dead_letters.discard)

    def _treat(self, request: Request, treatment: dead_letters.Treatment) -> Response:
        selection = validated(SelectionSerializer(data=request.data))
        del selection["all"]
        treated = dead_letters.treat(treatment, grant=grant_of(request), **selection)
        return Response(TreatedSerializer(treated).data)

    def _within_reach(self, job_id: str) -> str:
        """Not `get_object`, for which a letter that was just replayed is missing, and not a 409."""
        if not grant_of(self.request).narrow(TaskAudit.objects.filter(pk=job_id)).exists():
            raise NotFound(f"There is no job {job_id}.")
        return job_id
