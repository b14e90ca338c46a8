from typing import Any

from asgiref.sync import async_to_sync
from django.db import connection
from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from retrieval.api.auth import KeyAuthentication, grant_of
from retrieval.api.negotiation import AnyAccept
from retrieval.api.replies import TextOrNull
from retrieval.mcp.registry import tools
from retrieval.plugins.caller import Caller


@extend_schema(exclude=True)
class McpView(APIView):
    """An ordinary view, so that MCP has the same keys, limits and logs as the rest."""

    # Not a session, so that no web page can call a tool with a visitor's cookies.
    authentication_classes = [KeyAuthentication]
    # A client that asks for a stream with GET goes on only if it is told 405, not 406.
    content_negotiation_class = AnyAccept
    # A tool that writes checks the caller's right to.
    only_reads = True
    serves_limited_keys = True

    def post(self, request: Request) -> HttpResponse:
        # The SDK is large, and most installations never call it.
        from retrieval.mcp import server

        for_caller = server.server_for(Caller(grant_of(request)))
        # The tool takes a connection of its own, so a pool would run dry at half its size.
        if not connection.in_atomic_block:
            connection.close()
        return async_to_sync(server.exchange)(for_caller, request, request.body)


class ToolSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    description = serializers.CharField()
    parameters = serializers.DictField(help_text="JSON Schema.")


class ToolsSerializer(serializers.Serializer[Any]):
    tools = ToolSerializer(many=True)
    error = TextOrNull(help_text="Always null.")


class ToolsView(APIView):
    serves_limited_keys = True

    @extend_schema(responses=ToolsSerializer)
    def get(self, request: Request) -> Response:
        """The tools of the MCP server at /mcp."""
        return Response(ToolsSerializer({"tools": tools().values()}).data)
