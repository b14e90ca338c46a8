from datetime import timedelta
from typing import Any

from django.conf import settings
from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from ingest.models import Heartbeat, Queue, Stage, Status, TaskAudit
from ops import queues, samples

# The three that EagleRAG's clients know; ops_queue shows in /admin/celery.
PIPELINE_QUEUES = (Queue.ROUTER, Queue.KNOWHERE, Queue.PIXELRAG)


class SecondsField(serializers.FloatField):
    def to_representation(self, value: Any) -> Any:
        return round(value.total_seconds(), 1)


class QueueMetricSerializer(serializers.Serializer[queues.QueueStats]):
    name = serializers.CharField()
    concurrency = serializers.SerializerMethodField()
    size = serializers.IntegerField(source="depth", help_text="All that waits, retries included.")
    running = serializers.IntegerField()
    retrying = serializers.IntegerField()
    workers = serializers.IntegerField()
    paused = serializers.BooleanField()
    per_minute = serializers.FloatField()
    oldest_wait_seconds = SecondsField(source="oldest_wait", allow_null=True)
    seconds_to_drain = SecondsField(source="time_to_drain", allow_null=True)

    def get_concurrency(self, queue: queues.QueueStats) -> int:
        return settings.EAGLE.celery.queues.concurrency()[queue.name]


class QueueMetricsSerializer(serializers.Serializer[Any]):
    queues = QueueMetricSerializer(many=True)


class QueueSizeSerializer(serializers.Serializer[queues.QueueStats]):
    queue = serializers.CharField(source="name")
    size = serializers.IntegerField(source="depth")


class ActiveTaskSerializer(serializers.Serializer[Stage]):
    job_id = serializers.CharField()
    name = serializers.CharField(source="kind")
    queue = serializers.CharField()
    worker = serializers.CharField()
    started_at = serializers.DateTimeField()


class WorkerSerializer(serializers.Serializer[Heartbeat]):
    name = serializers.CharField(help_text="host:pid")
    queue = serializers.CharField(source="role")
    started_at = serializers.DateTimeField()
    seen_at = serializers.DateTimeField()


class BacklogPointSerializer(serializers.Serializer[Any]):
    sampled_at = serializers.DateTimeField()
    peaks = serializers.DictField(child=serializers.IntegerField(), help_text="By queue.")


class CelerySerializer(serializers.Serializer[Any]):
    workers = serializers.ListField(child=serializers.CharField())
    worker_details = WorkerSerializer(many=True)
    active_tasks = ActiveTaskSerializer(many=True)
    queues = QueueSizeSerializer(many=True)
    pending = serializers.IntegerField(help_text="Stages that wait, on all queues.")
    succeeded = serializers.IntegerField(help_text="Jobs, in the last 24 hours.")
    queue_backlog_series = BacklogPointSerializer(many=True, help_text="The last hour.")


class QueueMetricsView(APIView):
    @extend_schema(responses=QueueMetricsSerializer)
    def get(self, request: Request) -> Response:
        """How much waits on each of the pipeline's queues, and how fast it goes."""
        shown = [queue for queue in queues.snapshot() if queue.name in PIPELINE_QUEUES]
        return Response(QueueMetricsSerializer({"queues": shown}).data)


class CeleryView(APIView):
    @extend_schema(responses=CelerySerializer)
    def get(self, request: Request) -> Response:
        """The workers, what they run, and what waits for them."""
        workers = Heartbeat.objects.alive().filter(role__in=Queue.values).order_by("role", "name")
        snapshot = queues.snapshot()
        succeeded = TaskAudit.objects.filter(
            status=Status.SUCCESS, finished_at__gt=timezone.now() - timedelta(days=1)
        )
        reply = {
            "workers": [worker.name for worker in workers],
            "worker_details": workers,
            "active_tasks": Stage.objects.running().order_by("started_at"),
            "queues": snapshot,
            "pending": sum(queue.depth for queue in snapshot),
            "succeeded": succeeded.count(),
            "queue_backlog_series": _backlog(),
        }
        return Response(CelerySerializer(reply).data)


def _backlog() -> list[dict[str, Any]]:
    points: dict[object, dict[str, int]] = {}
    for name, series in samples.series(timedelta(hours=1)).items():
        for time, peak in series:
            points.setdefault(time, {})[name] = peak
    return [{"sampled_at": time, "peaks": peaks} for time, peaks in points.items()]
