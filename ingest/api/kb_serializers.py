"""The shapes of the /knowledge_bases routes."""

from functools import cached_property
from typing import Any

from rest_framework import serializers

from retrieval.models import KnowledgeBase, TextCollection

SETTABLE = ["display_name", "description", "theme", "icon", "pdf_text_page_ratio"]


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
    visual_slices = serializers.IntegerField(default=0)
    active_ingestions = serializers.IntegerField()
    collections = serializers.SerializerMethodField()

    class Meta:
        model = KnowledgeBase
        fields = [
            *("kb_name", *SETTABLE, "documents", "graph_nodes", "visual_slices"),
            *("active_ingestions", "collections", "updated_at"),
        ]

    @cached_property
    def collection_names(self) -> dict[str, str]:
        return dict(TextCollection.objects.values_list("model", "name"))

    def get_collections(self, kb: Any) -> list[str]:
        return [self.collection_names[kb.text_model]] if kb.vector_total else []


class KpiSerializer(serializers.Serializer[KnowledgeBase]):
    documents = serializers.IntegerField(source="document_total")
    graph_nodes = serializers.IntegerField(source="chunk_total")
    visual_slices = serializers.IntegerField(default=0)
    queries_7d = serializers.IntegerField(default=0, help_text="Questions asked of /query.")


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


class RebuildSerializer(serializers.Serializer[Any]):
    job_id = serializers.CharField()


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
