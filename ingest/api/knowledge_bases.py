from typing import Any

import django_filters
from django.db.models import Q, QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from ingest import selectors
from ingest.api import kb_serializers as shapes
from ingest.api.common import JobIdSerializer, validated
from ingest.services import knowledge_bases, reparsing
from retrieval.api.auth import grant_of
from retrieval.api.narrowed import Narrowed
from retrieval.api.pagination import Page
from retrieval.lookups import containing

ORDERINGS = {"recent": "-updated_at", "name": "name", "size": "-document_total"}


class KBFilter(django_filters.FilterSet):
    query = django_filters.CharFilter(method="matching", label="Part of a name")
    sort = django_filters.ChoiceFilter(method="ordered", choices=[(key, key) for key in ORDERINGS])

    def matching(self, kbs: QuerySet[Any], name: str, text: str) -> QuerySet[Any]:
        return kbs.filter(Q(name__icontains=text) | containing("display_name", text))

    def ordered(self, kbs: QuerySet[Any], name: str, key: str) -> QuerySet[Any]:
        return kbs.order_by(ORDERINGS[key], "id")


class KBPage(Page):
    max_limit = 200


class KnowledgeBaseViewSet(Narrowed, mixins.ListModelMixin, viewsets.GenericViewSet[Any]):
    """Knowledge bases, with their totals."""

    queryset = selectors.kbs_with_totals().order_by(ORDERINGS["recent"], "id")
    serializer_class = shapes.KBSerializer
    filterset_class = KBFilter
    pagination_class = KBPage
    kb_field = "pk"
    lookup_field = "name"
    lookup_value_regex = r"[\w-]+"

    @extend_schema(request=shapes.NewKBSerializer, responses={201: shapes.KBSerializer})
    def create(self, request: Request) -> Response:
        """Make a knowledge base."""
        grant_of(request).require_all_kbs()
        kb = knowledge_bases.create_kb(**validated(shapes.NewKBSerializer(data=request.data)))
        return Response(shapes.KBSerializer(self.get_queryset().get(pk=kb.pk)).data, 201)

    @extend_schema(responses=shapes.KBDetailSerializer)
    def retrieve(self, request: Request, name: str) -> Response:
        """One knowledge base, with its health."""
        kb = self.get_object()
        kb.status = selectors.status_of(kb)
        kb.queries_7d = selectors.questions_this_week(kb)
        return Response(shapes.KBDetailSerializer(kb).data)

    @extend_schema(request=shapes.KBChangeSerializer)
    def partial_update(self, request: Request, name: str) -> Response:
        """Change anything but the name."""
        changes = validated(shapes.KBChangeSerializer(data=request.data, partial=True))
        kb = knowledge_bases.update_kb(kb=self.get_object(), **changes)
        return Response(shapes.KBSerializer(kb).data)

    @extend_schema(responses={200: shapes.KBRemovalSerializer})
    def destroy(self, request: Request, name: str) -> Response:
        """Hide a knowledge base at once, and remove all that is in it in the background."""
        removal = knowledge_bases.delete_kb(kb=self.get_object())
        counts = {
            "milvus_specialized": removal.placements,
            "milvus_visual": removal.images,
            "images": removal.images,
            "milvus_text": removal.vectors,
            "documents": removal.documents,
            "dedup": removal.documents,
            "task_audit": removal.jobs,
        }
        return Response({"ok": True, "kb_name": name, "deleted": counts})

    @extend_schema(responses=shapes.OverviewSerializer)
    @action(detail=False)
    def overview(self, request: Request) -> Response:
        """Totals over all the knowledge bases that the caller may see."""
        kbs = list(self.get_queryset())
        return Response(
            {
                "kb_count": len(kbs),
                "active_ingestions": sum(kb.active_ingestions for kb in kbs),
                "total_documents": sum(kb.document_total for kb in kbs),
                "total_graph_nodes": sum(kb.chunk_total for kb in kbs),
                "total_vectors": sum(kb.vector_total + kb.image_total for kb in kbs),
            }
        )

    @extend_schema(request=shapes.ModelsSerializer, responses=JobIdSerializer)
    @action(detail=True, methods=["post"])
    def rebuild(self, request: Request, name: str) -> Response:
        """Embed everything again, with other models if they are named. Search works throughout."""
        kb, models = self.get_object(), validated(shapes.ModelsSerializer(data=request.data))
        if any(models.values()):
            # A model takes disk and memory from the whole installation.
            grant_of(request).require_all_kbs()
        return Response({"job_id": knowledge_bases.rebuild_kb(kb=kb, **models).pk})

    @extend_schema(request=None, responses=JobIdSerializer)
    @action(detail=True, methods=["post"])
    def reparse(self, request: Request, name: str) -> Response:
        """Parse every ready document again, from its stored original."""
        return Response({"job_id": reparsing.reparse_kb(kb=self.get_object()).pk})

    @extend_schema(responses=shapes.CollectionsSerializer)
    @action(detail=True)
    def collections(self, request: Request, name: str) -> Response:
        """The Milvus collections that hold its vectors."""
        return Response({"collections": list(selectors.collections_of(self.get_object()))})

    @extend_schema(responses=shapes.FacetsSerializer)
    @action(detail=True)
    def facets(self, request: Request, name: str) -> Response:
        """The values that its documents have."""
        documents = grant_of(request).kb(name).documents.live()
        fields = {"source_type": "source_type", "pipeline": "pipeline", "year": "created_at__year"}
        return Response(
            {
                facet: sorted(documents.values_list(field, flat=True).distinct())
                for facet, field in fields.items()
            }
        )
