"""Figures about knowledge bases and documents, for REST and the console."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db.models import (
    BigIntegerField,
    Case,
    Count,
    Exists,
    F,
    Func,
    OuterRef,
    QuerySet,
    Subquery,
    Sum,
    When,
)
from django.db.models.functions import Coalesce
from django.utils import timezone

from ingest.models import Status, TaskAudit
from retrieval.errors import EagleError
from retrieval.milvus import connection as milvus
from retrieval.milvus.index import VectorIndex
from retrieval.models import Collection, Document, DocumentStatus, KnowledgeBase, Modality, Tag
from retrieval.models.knowledge_bases import KnowledgeBaseQuerySet


def kbs_with_totals() -> KnowledgeBaseQuerySet:
    documents = Document.objects.live().filter(kb=OuterRef("pk"))
    unfinished = documents.filter(status__in=[DocumentStatus.PENDING, DocumentStatus.INDEXING])
    return KnowledgeBase.objects.live().annotate(
        document_total=_total(documents, "COUNT", "kb"),
        chunk_total=_total(documents.filter(status=DocumentStatus.READY), "SUM", "chunk_count"),
        vector_total=_total(documents, "SUM", "indexed_count"),
        image_total=_total(documents, "SUM", "image_count"),
        active_ingestions=_total(unfinished, "COUNT", "kb"),
    )


def status_of(kb: KnowledgeBase) -> str:
    try:
        milvus.ping(timeout=2)
    except EagleError:
        return "offline"
    an_hour_ago = timezone.now() - timedelta(hours=1)
    failed = TaskAudit.objects.filter(status=Status.FAILED, cancelled=False)
    return "degraded" if failed.filter(kb=kb, finished_at__gt=an_hour_ago).exists() else "online"


def questions_this_week(kb: KnowledgeBase) -> int:
    a_week_ago = timezone.now() - timedelta(days=7)
    return kb.messages.questions().filter(created_at__gte=a_week_ago).count()


def collections_of(kb: Any) -> Iterator[dict[str, Any]]:
    """`kb` comes from `kbs_with_totals`."""
    limits = settings.EAGLE.kb
    filled = {
        Modality.TEXT: (kb.vector_total, limits.text_entity_limit),
        Modality.VISUAL: (kb.image_total, limits.visual_entity_limit),
    }
    for collection in Collection.objects.of([kb]):
        own, limit = filled[Modality(collection.modality)]
        entities = collection.placed_by(kb) if collection.specialty else own
        yield {
            "name": collection.name,
            "model": collection.model,
            "dim": collection.dimension,
            "index": VectorIndex(collection).kind,
            "entities": entities,
            "capacity_ratio": entities / limit,
        }


def tags_in(kbs: KnowledgeBaseQuerySet, *, containing: str = "") -> QuerySet[Any]:
    # A user's tag covers all the chunks that a keyword of the same name does.
    covered = Tag.objects.filter(document=OuterRef("document"), name=OuterRef("name"), by_user=True)
    chunks = Case(
        When(by_user=True, then=F("document__chunk_count")),
        When(Exists(covered), then=0),
        default=F("chunk_count"),
        output_field=BigIntegerField(),
    )
    documents = Document.objects.searchable().filter(kb__in=kbs)
    return (
        Tag.objects.filter(document__in=documents, name__contains=Tag.normalise(containing))
        .values("name")
        .annotate(
            node_count=Sum(chunks),
            doc_count=Count("document", distinct=True),
            kb_count=Count("document__kb", distinct=True),
        )
        .order_by("-node_count", "-doc_count", "name")
    )


def doc_nav(document: Document) -> list[dict[str, Any]]:
    """The table of contents, as a tree."""
    children: dict[tuple[str, ...], list[dict[str, Any]]] = {(): []}
    fields = ("section_id", "path", "level", "title", "summary", "chunk_count")
    for section in document.sections.all():
        node = {field: getattr(section, field) for field in fields}
        node["children"] = children[tuple(section.headings)] = []
        children[tuple(section.headings[:-1])].append(node)
    return children[()]


def _total(rows: QuerySet[Any], function: str, field: str) -> Coalesce:
    """One figure over all of a subquery's rows, which an Aggregate would group."""
    return Coalesce(
        Subquery(rows.values(total=Func(field, function=function, output_field=BigIntegerField()))),
        0,
    )
