from typing import Any
from uuid import UUID

from django.conf import settings
from django.http import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.parsers import FormParser, MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from retrieval import attachments
from retrieval.api import downloads
from retrieval.api.auth import grant_of
from retrieval.api.deleted import answers_deleted
from retrieval.api.negotiation import AnyAccept
from retrieval.api.replies import TextOrNull
from retrieval.models import Attachment


class NewAttachmentSerializer(serializers.Serializer[Any]):
    file = serializers.FileField(max_length=255)
    session_id = serializers.CharField(default="", allow_blank=True, max_length=64)


class AttachmentSerializer(serializers.ModelSerializer[Attachment]):
    attachment_id = serializers.UUIDField(source="id")
    session_id = TextOrNull()

    class Meta:
        model = Attachment
        fields = [
            *("attachment_id", "file_name", "mime", "size_bytes"),
            *("session_id", "created_at", "expires_at"),
        ]


class AttachmentViewSet(viewsets.GenericViewSet[Attachment]):
    """Pictures to search or ask by. Each belongs to the key or the user that sent it."""

    only_reads = True
    serves_limited_keys = True
    parser_classes = [MultiPartParser, FormParser]
    queryset = Attachment.objects.none()
    serializer_class = AttachmentSerializer
    lookup_value_converter = "uuid"

    @extend_schema(request=NewAttachmentSerializer, responses={201: AttachmentSerializer})
    def create(self, request: Request) -> Response:
        form = NewAttachmentSerializer(data=request.data)
        form.is_valid(raise_exception=True)
        file = form.validated_data["file"]
        attachment = attachments.create(
            # One byte past the limit is enough to be refused.
            content=file.read(settings.EAGLE.attachments.max_image_bytes + 1),
            file_name=file.name,
            session_id=form.validated_data["session_id"],
            grant=grant_of(request),
        )
        return Response(AttachmentSerializer(attachment).data, 201)

    def retrieve(self, request: Request, pk: UUID) -> Response:
        return Response(AttachmentSerializer(attachments.find(pk, grant_of(request))).data)

    @answers_deleted
    def destroy(self, request: Request, pk: UUID) -> Response:
        attachments.delete(attachments.find(pk, grant_of(request)))
        return Response({"deleted": True})

    @extend_schema(responses={(200, "image/*"): OpenApiTypes.BINARY})
    @action(detail=True, content_negotiation_class=AnyAccept)
    def content(self, request: Request, pk: UUID) -> HttpResponseBase:
        attachment = attachments.find(pk, grant_of(request))
        return downloads.content(attachments.content_of(attachment), attachment.mime)
