from typing import Any

import django_filters
from django.db.models import QuerySet
from django.http import Http404, HttpResponseBase, HttpResponseRedirect
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from ingest.api import document_serializers as shapes
from ingest.api.common import JobIdSerializer, validated
from ingest.services import documents, labels, previews, reparsing
from retrieval.api import downloads
from retrieval.api.deleted import answers_deleted
from retrieval.api.narrowed import Narrowed
from retrieval.api.negotiation import AnyAccept
from retrieval.api.pagination import Page
from retrieval.api.replies import HitSerializer
from retrieval.lookups import containing
from retrieval.models import Document
from retrieval.search.reading import hits_of


class DocumentFilter(django_filters.FilterSet):
    q = django_filters.CharFilter(method="matching", label="Part of a name")
    kb_name = django_filters.CharFilter("kb__name")
    source_type = django_filters.CharFilter()
    pipeline = django_filters.CharFilter()
    status = django_filters.CharFilter()
    external_id = django_filters.CharFilter("external_ids__name")

    def matching(self, found: QuerySet[Document], name: str, text: str) -> QuerySet[Document]:
        return found.filter(containing("name", text))


class ChunkPage(Page):
    default_limit = 100
    max_limit = 1000


class DocumentViewSet(Narrowed, viewsets.ReadOnlyModelViewSet[Any]):
    """Documents, last updated first."""

    queryset = Document.objects.live().select_related("kb").order_by("-updated_at", "id")
    filterset_class = DocumentFilter
    content_negotiation_class = AnyAccept

    def get_queryset(self) -> QuerySet[Document]:
        found = super().get_queryset()
        return (
            found.prefetch_related("tags", "external_ids", "promised_ids")
            if self.action == "list"
            else found
        )

    def get_serializer_class(self) -> type[shapes.DocumentSerializer]:
        return (
            shapes.DocumentSerializer if self.action == "list" else shapes.DocumentDetailSerializer
        )

    @extend_schema(request=shapes.LabelsSerializer)
    def partial_update(self, request: Request, pk: str) -> Response:
        """Replace a document's tags, its metadata or both."""
        document = self.get_object()
        labels.relabel(document=document, **validated(shapes.LabelsSerializer(data=request.data)))
        return Response(self.get_serializer(document).data)

    @answers_deleted
    def destroy(self, request: Request, pk: str) -> Response:
        """Hide a document at once, and remove it in the background. False for an unknown id."""
        try:
            document = self.get_object()
        except Http404:
            return Response({"deleted": False})
        return Response({"deleted": documents.delete_document(document_id=document.id)})

    @extend_schema(request=None, responses=JobIdSerializer)
    @action(detail=True, methods=["post"])
    def reparse(self, request: Request, pk: str) -> Response:
        """Parse the stored original again. The document keeps its id, and stays searchable."""
        return Response({"job_id": reparsing.reparse_document(document=self.get_object()).pk})

    @extend_schema(responses=shapes.StructureSerializer)
    @action(detail=True)
    def structure(self, request: Request, pk: str) -> Response:
        """A document's sections and pictures."""
        return Response(shapes.StructureSerializer(self.get_object()).data)

    @extend_schema(responses={(200, "*/*"): OpenApiTypes.BINARY, 307: None})
    @action(detail=True)
    def file(self, request: Request, pk: str) -> HttpResponseBase:
        """The original, or a redirect to its web address."""
        document = self.get_object()
        if document.source_url:
            return HttpResponseRedirect(document.source_url, preserve_request=True)
        media_type = previews.media_type(document)
        return downloads.stored_file(document.storage_key, media_type, name=document.name)

    @extend_schema(responses={(200, "image/jpeg"): OpenApiTypes.BINARY})
    @action(detail=True, url_path=r"pages/(?P<number>[0-9]{1,9})")
    def page(self, request: Request, pk: str, number: str) -> HttpResponseBase:
        """A picture of one page of a PDF or an image, counted from 1."""
        jpeg = previews.page_picture(document=self.get_object(), number=int(number))
        return downloads.content(jpeg, "image/jpeg")

    @extend_schema(operation_id="documents_chunk", responses={(200, "text/html"): OpenApiTypes.STR})
    @action(detail=True, url_path=r"chunks/(?P<chunk_id>[0-7][0-9a-f]{15})")
    def chunk(self, request: Request, pk: str, chunk_id: str) -> HttpResponseBase:
        """One chunk, such as a table, as a web page."""
        chunk = get_object_or_404(self.get_object().chunks, pk=int(chunk_id, 16))
        return downloads.content(previews.as_html(chunk), "text/html; charset=utf-8")

    @extend_schema(responses=HitSerializer(many=True), filters=False)
    @action(detail=True, pagination_class=ChunkPage)
    def chunks(self, request: Request, **kwargs: Any) -> Response:
        """A document's chunks, in reading order."""
        chunks: Any = self.paginate_queryset(self.get_object().chunks.order_by("position")) or []
        hits: Any = hits_of(chunks)
        return self.get_paginated_response(HitSerializer(hits, many=True).data)
