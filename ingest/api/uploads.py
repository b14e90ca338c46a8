from typing import Any

from django.conf import settings
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.parsers import FormParser, MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from ingest.api.common import validated
from ingest.models import Status
from ingest.services import uploads


class UploadSerializer(serializers.Serializer[Any]):
    # An empty file becomes a failed job like any other that has nothing to index.
    file = serializers.FileField(allow_empty_file=True)
    kb_name = serializers.CharField(default="", allow_blank=True)
    source_type_hint = serializers.CharField(default="", allow_blank=True, max_length=32)
    password = serializers.CharField(
        default="",
        allow_blank=True,
        trim_whitespace=False,
        max_length=256,
        help_text="Opens a protected PDF. It is never logged, and is wiped after parsing.",
    )


class ReceiptSerializer(serializers.Serializer[uploads.Receipt]):
    job_id = serializers.CharField(source="job.job_id")
    status = serializers.ChoiceField(Status.choices, source="job.status")
    dedup_hit = serializers.BooleanField()
    document_id = serializers.UUIDField(source="job.document_id")


class IngestView(APIView):
    parser_classes = [MultiPartParser, FormParser]

    @extend_schema(
        request=UploadSerializer, responses={200: ReceiptSerializer, 201: ReceiptSerializer}
    )
    def post(self, request: Request) -> Response:
        """Add a file to a knowledge base: 201 if it is new there, 200 if its bytes are known."""
        form = validated(UploadSerializer(data=request.data))
        receipt = uploads.submit_file(
            kb_name=form["kb_name"] or settings.EAGLE.kb_name,
            content=form["file"],
            name=form["file"].name,
            source_type=form["source_type_hint"],
            password=form["password"],
        )
        return Response(ReceiptSerializer(receipt).data, 200 if receipt.dedup_hit else 201)
