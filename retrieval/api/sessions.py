from typing import Any

from django.db.models import QuerySet
from django_filters import rest_framework as django_filters
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from retrieval.answers import sessions
from retrieval.answers.serializers import CitationSerializer
from retrieval.api.auth import grant_of
from retrieval.api.deleted import answers_deleted
from retrieval.api.pagination import Page
from retrieval.api.replies import DegradationSerializer, TextOrNull
from retrieval.models import Message, Session

WITHHELD: dict[str, Any] = {"content": "", "citations": [], "sources": None, "steps": None}


class SessionSerializer(serializers.ModelSerializer[Session]):
    session_id = serializers.UUIDField(source="id")
    title = TextOrNull()
    kb_name = serializers.CharField(source="kb.name", default="")

    class Meta:
        model = Session
        fields = ["session_id", "title", "kb_name", "scope_filter", "created_at", "updated_at"]


class TitleSerializer(serializers.Serializer[Any]):
    title = serializers.CharField(max_length=200, allow_blank=True, allow_null=True, required=False)


class NewSessionSerializer(TitleSerializer):
    kb_name = serializers.CharField(max_length=255, allow_blank=True, allow_null=True, default=None)


class MessageSerializer(serializers.ModelSerializer[Message]):
    message_id = serializers.UUIDField(source="id")
    session_id = serializers.UUIDField()
    role = serializers.CharField()
    kb_name = serializers.CharField(source="kb.name", default="")
    answer_type = TextOrNull()
    citations = CitationSerializer(many=True)
    degraded = DegradationSerializer(many=True)
    withheld = serializers.BooleanField(
        source="is_withheld", help_text="One of its sources has been deleted."
    )

    class Meta:
        model = Message
        fields = [
            *("message_id", "session_id", "role", "content", "answer_type", "citations"),
            *("sources", "steps", "degraded", "attachments", "withheld", "kb_name", "created_at"),
        ]

    def to_representation(self, instance: Message) -> dict[str, Any]:
        message = super().to_representation(instance)
        return message | WITHHELD if message["withheld"] else message


class SessionFilter(django_filters.FilterSet):
    kb_name = django_filters.CharFilter("kb__name")


class MessagePage(Page):
    default_limit = 100
    max_limit = 1000


class SessionViewSet(
    mixins.ListModelMixin, mixins.RetrieveModelMixin, viewsets.GenericViewSet[Session]
):
    """Conversations, last used first. A limited or read-only key sees only its own."""

    only_reads = True
    serves_limited_keys = True
    queryset = Session.objects.none()
    serializer_class = SessionSerializer
    filterset_class: type[SessionFilter] | None = SessionFilter

    def get_queryset(self) -> QuerySet[Session]:
        visible = sessions.visible_to(grant_of(self.request))
        return visible.select_related("kb").order_by("-updated_at")

    @extend_schema(request=NewSessionSerializer, responses={201: SessionSerializer})
    def create(self, request: Request) -> Response:
        """Open a session. A question without one opens its own."""
        form = NewSessionSerializer(data=request.data)
        form.is_valid(raise_exception=True)
        session = sessions.open_session(
            title=form.validated_data.get("title") or "",
            kb_name=form.validated_data["kb_name"],
            grant=grant_of(request),
        )
        return Response(SessionSerializer(session).data, 201)

    @extend_schema(request=TitleSerializer)
    def partial_update(self, request: Request, pk: str) -> Response:
        """Change a session's title."""
        session, form = self.get_object(), TitleSerializer(data=request.data)
        form.is_valid(raise_exception=True)
        if "title" in form.validated_data:
            sessions.retitle(session, form.validated_data["title"] or "")
        return Response(SessionSerializer(self.get_object()).data)

    @answers_deleted
    def destroy(self, request: Request, pk: str) -> Response:
        """Delete a session and its messages."""
        self.get_object().delete()
        return Response({"deleted": True})

    @extend_schema(responses=MessageSerializer(many=True))
    @action(detail=True, pagination_class=MessagePage, filterset_class=None)
    def messages(self, request: Request, pk: str) -> Response:
        """A session's questions and answers, oldest first."""
        messages: Any = sessions.messages_of(self.get_object(), grant_of(request))
        page: Any = self.paginate_queryset(messages.select_related("kb"))
        return self.get_paginated_response(MessageSerializer(page, many=True).data)
