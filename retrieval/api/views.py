from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from retrieval.api.serializers import SearchReplySerializer, SearchRequestSerializer
from retrieval.search.service import search


class SearchView(APIView):
    only_reads = True

    @extend_schema(request=SearchRequestSerializer, responses=SearchReplySerializer)
    def post(self, request: Request) -> Response:
        """Find the passages that best match a query, by keyword and by meaning."""
        form = SearchRequestSerializer(data=request.data)
        form.is_valid(raise_exception=True)
        asked = form.validated_data
        results = search(
            query=asked["query"],
            kb_name=asked["kb_name"],
            document_ids=asked["scope"],
            top_k=asked["top_k"],
        )
        forced = asked["mode"] in ("text", "hybrid")
        route = {
            "mode": asked["mode"] if forced else "auto",
            "selected": ["text"],
            "reason": "Text is always searched.",
            "kb_name": asked["kb_name"],
            "selector": "forced" if forced else "default",
        }
        recall = {
            "detail": f"{results.candidates} passages considered",
            "text_count": results.candidates,
            "visual_count": 0,
            "recall_top_k": results.recall_top_k,
        }
        reply = {
            "sources": {"text": results.hits, "image": []},
            "route": route,
            "steps": [
                {"name": "route", "detail": route["reason"], **route},
                {"name": "recall", **recall},
            ],
            "degraded": results.degraded,
        }
        return Response(SearchReplySerializer(reply).data)
