from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from ingest.services import jobs


class PausedSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    paused = serializers.BooleanField()


@extend_schema(request=None, responses=PausedSerializer)
class QueueViewSet(viewsets.ViewSet):
    lookup_field = "name"
    lookup_value_regex = r"\w+"

    @action(detail=True, methods=["post"])
    def pause(self, request: Request, name: str) -> Response:
        """Stop a queue's work at its next checkpoint. Uploads are still accepted."""
        jobs.pause(queue=name)
        return Response({"name": name, "paused": True})

    @action(detail=True, methods=["post"])
    def resume(self, request: Request, name: str) -> Response:
        """Let a paused queue work again."""
        jobs.resume(queue=name)
        return Response({"name": name, "paused": False})
