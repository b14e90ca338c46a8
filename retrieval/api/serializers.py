from typing import Any

from rest_framework import serializers

from retrieval.search.service import MAX_QUERY_LENGTH, MAX_TOP_K, Degradation, Hit

UNSUPPORTED = ("scope_filter", "filters", "attachments")


class SearchRequestSerializer(serializers.Serializer[Any]):
    query = serializers.CharField(max_length=MAX_QUERY_LENGTH)
    kb_name = serializers.CharField(
        default=None,
        allow_null=True,
        allow_blank=True,
        help_text="Every knowledge base, if left out.",
    )
    scope = serializers.ListField(
        child=serializers.UUIDField(),
        default=None,
        allow_null=True,
        max_length=500,
        help_text="Search only these documents.",
    )
    top_k = serializers.IntegerField(
        default=None, allow_null=True, min_value=1, max_value=MAX_TOP_K
    )
    mode = serializers.CharField(
        default="auto", allow_null=True, allow_blank=True, help_text="auto, text or hybrid"
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        # Unknown keys are ignored, but ignoring these would answer a wider question than was put.
        asked = [name for name in UNSUPPORTED if _has_content(self.initial_data.get(name))]
        if attrs["mode"] == "visual":
            asked.append("mode")
        if asked:
            advice = "This is not supported. Narrow a text search with kb_name or scope."
            raise serializers.ValidationError(dict.fromkeys(asked, advice), "unsupported")
        return attrs


def _has_content(value: object) -> bool:
    return any(value.values()) if isinstance(value, dict) else bool(value)


class BoxSerializer(serializers.Serializer[Any]):
    """A region in fractions of its page, from the top left."""

    page = serializers.IntegerField()
    x0 = serializers.FloatField()
    y0 = serializers.FloatField()
    x1 = serializers.FloatField()
    y1 = serializers.FloatField()


class HitSerializer(serializers.Serializer[Hit]):
    type = serializers.CharField(source="chunk.kind")
    chunk_id = serializers.CharField(source="chunk")
    section_id = serializers.CharField(source="chunk.section_id")
    document_id = serializers.UUIDField(source="chunk.document_id")
    file_name = serializers.CharField(source="chunk.document.name")
    kb_name = serializers.CharField(source="chunk.document.kb.name")
    source_type = serializers.CharField(source="chunk.document.source_type")
    path = serializers.CharField(source="chunk.path")
    level = serializers.IntegerField(source="chunk.level")
    score = serializers.FloatField(allow_null=True)
    content = serializers.CharField(source="chunk.content")
    page_nums = serializers.ListField(source="chunk.page_nums", child=serializers.IntegerField())
    boxes = BoxSerializer(source="chunk.boxes", many=True)
    # The built-in parsers give none of these, but clients expect every field to be present.
    keywords = serializers.ListField(child=serializers.CharField(), default=list)
    summary = serializers.CharField(allow_null=True)
    document_top_summary = serializers.CharField(allow_null=True)
    file_path = serializers.CharField(allow_null=True)
    chunk_count = serializers.IntegerField(allow_null=True)
    source = serializers.CharField(allow_null=True)  # type: ignore[assignment]
    attachment_id = serializers.CharField(allow_null=True)


class SourcesSerializer(serializers.Serializer[Any]):
    text = HitSerializer(many=True)
    image = serializers.ListField(child=serializers.DictField())


class DegradationSerializer(serializers.Serializer[Degradation]):
    component = serializers.CharField()
    reason = serializers.CharField()


class SearchReplySerializer(serializers.Serializer[Any]):
    sources = SourcesSerializer()
    route = serializers.DictField()
    steps = serializers.ListField(child=serializers.DictField())
    degraded = DegradationSerializer(many=True, help_text="Empty when all is well.")
