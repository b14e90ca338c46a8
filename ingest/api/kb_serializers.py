"""The shapes of the /knowledge_bases routes."""

from typing import Any

from django.utils.functional import cached_property
from rest_framework import serializers

from retrieval.api.replies import TextOrNull
from retrieval.models import Collection, KnowledgeBase, Modality

SETTABLE = [
    "display_name",
    "description",
    "theme",
    "icon",
    "pdf_text_page_ratio",
    "embed_table_images",
]


class KBChangeSerializer(serializers.ModelSerializer[KnowledgeBase]):
    class Meta:
        model = KnowledgeBase
        fields = SETTABLE


class NewKBSerializer(KBChangeSerializer):
    kb_name = serializers.CharField(
        source="name", validators=KnowledgeBase._meta.get_field("name").validators
    )

    class Meta(KBChangeSerializer.Meta):
        fields = ["kb_name", *SETTABLE]


class KBSerializer(serializers.ModelSerializer[KnowledgeBase]):
    kb_name = serializers.CharField(source="name")
    documents = serializers.IntegerField(source="document_total")
    graph_nodes = serializers.IntegerField(source="chunk_total", help_text="Searchable chunks.")
    visual_slices = serializers.IntegerField(source="image_total")
    active_ingestions = serializers.IntegerField()
    collections = serializers.SerializerMethodField()
    next_text_model = TextOrNull(help_text="While a rebuild moves it to that model.")
    next_visual_model = TextOrNull()

    class Meta:
        model = KnowledgeBase
        fields = [
            *("kb_name", *SETTABLE, "documents", "graph_nodes", "visual_slices"),
            *("active_ingestions", "collections", "updated_at"),
            *("text_model", "visual_model", "next_text_model", "next_visual_model"),
        ]

    @cached_property
    def all_collections(self) -> list[Collection]:
        return list(Collection.objects.all())

    def get_collections(self, kb: Any) -> list[str]:
        filled = {Modality.TEXT: kb.vector_total, Modality.VISUAL: kb.image_total}

        def is_used(each: Collection) -> bool:
            if each.specialty:
                return each.placed_by(kb) > 0
            has_any: bool = filled[Modality(each.modality)] > 0
            return bool(has_any and each.model == kb.model_for(each.modality))

        return [each.name for each in self.all_collections if is_used(each)]


class KpiSerializer(serializers.Serializer[KnowledgeBase]):
    documents = serializers.IntegerField(source="document_total")
    graph_nodes = serializers.IntegerField(source="chunk_total")
    visual_slices = serializers.IntegerField(source="image_total")
    queries_7d = serializers.IntegerField(help_text="Questions asked of /query.")


class KBDetailSerializer(KBSerializer):
    status = serializers.CharField(help_text="online, degraded or offline")
    kpi = KpiSerializer(source="*")

    class Meta(KBSerializer.Meta):
        fields = [*KBSerializer.Meta.fields, "status", "kpi"]


class OverviewSerializer(serializers.Serializer[Any]):
    kb_count = serializers.IntegerField()
    active_ingestions = serializers.IntegerField()
    total_documents = serializers.IntegerField()
    total_graph_nodes = serializers.IntegerField()
    total_vectors = serializers.IntegerField()


class KBRemovalSerializer(serializers.Serializer[Any]):
    ok = serializers.BooleanField()
    kb_name = serializers.CharField()
    deleted = serializers.DictField(child=serializers.IntegerField())


class ModelsSerializer(serializers.Serializer[Any]):
    text_model = serializers.CharField(default="", allow_blank=True, max_length=255)
    visual_model = serializers.CharField(default="", allow_blank=True, max_length=255)


class CollectionSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    model = serializers.CharField()
    dim = serializers.IntegerField()
    index = serializers.CharField()
    entities = serializers.IntegerField()
    capacity_ratio = serializers.FloatField()


class CollectionsSerializer(serializers.Serializer[Any]):
    collections = CollectionSerializer(many=True)


class FacetsSerializer(serializers.Serializer[Any]):
    source_type = serializers.ListField(child=serializers.CharField())
    pipeline = serializers.ListField(child=serializers.CharField())
    year = serializers.ListField(child=serializers.IntegerField())
