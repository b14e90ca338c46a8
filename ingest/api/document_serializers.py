"""The shapes of the /documents routes."""

from typing import Any

from django.utils.functional import cached_property
from rest_framework import serializers

from ingest import selectors
from ingest.api.labels import MetadataField, TagsField
from retrieval.api.replies import TextOrNull
from retrieval.models import Collection, Document, Image


class LabelsSerializer(serializers.Serializer[Any]):
    tags = TagsField(required=False)
    metadata = MetadataField(required=False)


class DocumentSerializer(serializers.ModelSerializer[Document]):
    document_id = serializers.UUIDField(source="id")
    kb_name = serializers.CharField(source="kb.name")
    source_uri = serializers.SerializerMethodField()
    sha256 = TextOrNull()
    figures_status = TextOrNull(help_text="pending, indexing, ready or failed, if it has any.")
    tags = serializers.SerializerMethodField(help_text="The user's own.")
    metadata = MetadataField()
    external_ids = serializers.SerializerMethodField()
    extra = serializers.SerializerMethodField()

    class Meta:
        model = Document
        fields = [
            *("document_id", "name", "kb_name", "source_type", "source_uri", "pipeline", "status"),
            *("format", "sha256", "size_bytes", "chunk_count", "image_count", "figures_status"),
            *("tags", "metadata", "external_ids", "extra", "created_at", "updated_at"),
        ]

    @cached_property
    def all_collections(self) -> list[Collection]:
        return list(Collection.objects.order_by("name"))

    def get_source_uri(self, document: Document) -> str:
        return document.source_url or document.storage_key

    def get_tags(self, document: Document) -> list[str]:
        return sorted(tag.name for tag in document.tags.all() if tag.by_user)

    def get_external_ids(self, document: Document) -> list[str]:
        return sorted(map(str, [*document.external_ids.all(), *document.promised_ids.all()]))

    def get_extra(self, document: Document) -> dict[str, Any]:
        used = [c.name for c in self.all_collections if c.holds(document)]
        return dict(document.extra) | {"collections_used": used}


class DocumentDetailSerializer(DocumentSerializer):
    def get_extra(self, document: Document) -> dict[str, Any]:
        return super().get_extra(document) | {"doc_nav": selectors.doc_nav(document)}


class VisualSerializer(serializers.Serializer[Image]):
    image_id = serializers.CharField()
    page = serializers.IntegerField(source="number")
    page_num = serializers.IntegerField(allow_null=True)
    position = serializers.CharField()
    chunk_type = serializers.CharField(source="kind")
    parent_section = TextOrNull()
    content_summary = TextOrNull(source="caption")
    source_chunk_id = serializers.SerializerMethodField()

    def get_source_chunk_id(self, image: Image) -> str | None:
        return None if image.chunk_id is None else f"{image.chunk_id:016x}"


class StructureSerializer(serializers.Serializer[Document]):
    document_id = serializers.UUIDField(source="id")
    name = serializers.CharField()
    source_type = serializers.CharField()
    pipeline = serializers.CharField()
    kb_name = serializers.CharField(source="kb.name")
    status = serializers.CharField()
    source = serializers.SerializerMethodField()  # type: ignore[assignment]
    sections = serializers.SerializerMethodField()
    visuals = VisualSerializer(source="images", many=True)
    visual_count = serializers.IntegerField(source="image_count")
    has_source_file = serializers.SerializerMethodField()

    def get_source(self, document: Document) -> str:
        return "doc_nav" if document.sections.exists() else "empty"

    def get_sections(self, document: Document) -> list[dict[str, Any]]:
        return selectors.doc_nav(document)

    def get_has_source_file(self, document: Document) -> bool:
        return document.size_bytes is not None
