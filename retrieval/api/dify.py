"""Dify's External Knowledge API, which has its own shape of request, reply and error."""

import json
import logging
from typing import Any

from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import exceptions, serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from retrieval.answers.sources import bears_on_the_question
from retrieval.api.auth import grant_of
from retrieval.api.replies import DegradationSerializer
from retrieval.api.serializers import OPTIONAL
from retrieval.conditions import OPERATORS, Condition, MetadataFilter
from retrieval.errors import NotFound
from retrieval.search.request import MAX_QUERY_LENGTH, MAX_TOP_K, Filters, SearchRequest
from retrieval.search.results import Hit, Results
from retrieval.search.service import search

logger = logging.getLogger(__name__)

# Dify's code and the status. When a connection is saved, only a 403 tells it that the key is wrong.
ERRORS: dict[type[Exception], tuple[int, int]] = {
    exceptions.NotAuthenticated: (1001, 403),
    exceptions.AuthenticationFailed: (1002, 403),
    NotFound: (2001, 404),
}


@extend_schema_field(
    {"oneOf": [{"type": "string"}, {"type": "array", "items": {"type": "string"}}]}
)
class Names(serializers.ListField):
    child = serializers.CharField(max_length=255)

    def to_internal_value(self, data: Any) -> list[Any]:
        return super().to_internal_value([data] if isinstance(data, str) else data)


class DifyConditionSerializer(serializers.Serializer[Any]):
    name = Names(allow_empty=False)
    comparison_operator = serializers.CharField(help_text=", ".join(OPERATORS))
    value = serializers.JSONField(**OPTIONAL)


class DifyConditionsSerializer(serializers.Serializer[Any]):
    logical_operator = serializers.ChoiceField(["and", "or"], **OPTIONAL)
    conditions = serializers.ListField(child=DifyConditionSerializer(), **OPTIONAL)


class DifySettingSerializer(serializers.Serializer[Any]):
    top_k = serializers.IntegerField(min_value=1, max_value=MAX_TOP_K, **OPTIONAL)
    score_threshold = serializers.FloatField(min_value=0, max_value=1, **OPTIONAL)


class DifyRetrievalSerializer(serializers.Serializer[Any]):
    knowledge_id = serializers.CharField(max_length=255, help_text="A knowledge base's name.")
    query = serializers.CharField(max_length=MAX_QUERY_LENGTH)
    retrieval_setting = DifySettingSerializer()
    metadata_condition = DifyConditionsSerializer(**OPTIONAL)

    def to_request(self) -> SearchRequest:
        asked = self.validated_data
        wanted = asked.get("metadata_condition") or {}
        conditions = [
            Condition(each["name"], each["comparison_operator"], each.get("value"))
            for each in wanted.get("conditions") or ()
        ]
        metadata = MetadataFilter(conditions, match_any=wanted.get("logical_operator") == "or")
        return SearchRequest(
            query=asked["query"],
            kb_name=asked["knowledge_id"],
            filters=Filters(metadata=metadata),
            top_k=asked["retrieval_setting"].get("top_k"),
        )


class DifyRecordSerializer(serializers.Serializer[Hit]):
    content = serializers.CharField(source="chunk.content")
    score = serializers.FloatField()
    title = serializers.CharField(source="chunk.document.name")
    metadata = serializers.SerializerMethodField()

    def get_metadata(self, hit: Hit) -> dict[str, Any]:
        chunk = hit.chunk
        return {
            **chunk.document.metadata,
            "document_id": str(chunk.document_id),
            "path": chunk.path,
            "page_nums": chunk.page_nums,
        }


class DifyRecordsSerializer(serializers.Serializer[Any]):
    records = DifyRecordSerializer(many=True)
    degraded = DegradationSerializer(many=True)


class DifyErrorSerializer(serializers.Serializer[Any]):
    error_code = serializers.IntegerField(help_text="1001, 1002, 2001, or else the HTTP status.")
    error_msg = serializers.CharField()
    detail = serializers.JSONField()


def _passes(hit: Hit, results: Results, threshold: float) -> bool:
    """A score only ranks, and the best of an irrelevant lot would pass any threshold."""
    return not threshold or ((hit.score or 0) >= threshold and bears_on_the_question(hit, results))


class DifyView(APIView):
    only_reads = True
    serves_limited_keys = True

    @extend_schema(
        request=DifyRetrievalSerializer,
        responses={200: DifyRecordsSerializer, 403: DifyErrorSerializer, 404: DifyErrorSerializer},
    )
    def post(self, request: Request) -> Response:
        """Search one knowledge base on behalf of Dify."""
        form = DifyRetrievalSerializer(data=request.data)
        form.is_valid(raise_exception=True)
        results = search(form.to_request(), grant_of(request))
        threshold = form.validated_data["retrieval_setting"].get("score_threshold") or 0
        hits = [hit for hit in results.hits if _passes(hit, results, threshold)]
        return Response(DifyRecordsSerializer({"records": hits, "degraded": results.degraded}).data)

    def handle_exception(self, exc: Exception) -> Response:
        try:
            response = super().handle_exception(exc)
        except Exception:
            logger.exception("A search for Dify failed")
            response = Response({"detail": "Something went wrong. The log has the cause."}, 500)
        code, response.status_code = ERRORS.get(type(exc), (response.status_code,) * 2)
        detail = response.data["detail"]
        message = detail if isinstance(detail, str) else json.dumps(detail, ensure_ascii=False)
        response.data |= {"error_code": code, "error_msg": message}
        return response
