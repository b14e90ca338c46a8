from typing import Any

from django.db.models import Exists, OuterRef
from django_filters import rest_framework as django_filters
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from ingest.models import Notification, TaskAudit
from ingest.models.notifications import NotificationQuerySet
from retrieval.api.auth import grant_of
from retrieval.api.pagination import INTEGER, Page
from retrieval.api.replies import TextOrNull


class NotificationSerializer(serializers.ModelSerializer[Notification]):
    id = serializers.CharField()
    kb_name = TextOrNull()
    job_id = TextOrNull()

    class Meta:
        model = Notification
        fields = ["id", "type", "title", "body", "kb_name", "job_id", "read", "created_at"]


class ReadSerializer(serializers.Serializer[Any]):
    read = serializers.BooleanField()


class UpdatedSerializer(serializers.Serializer[Any]):
    updated = serializers.IntegerField()


class NotificationFilter(django_filters.FilterSet):
    read = django_filters.BooleanFilter()


class NotificationPage(Page):
    max_limit = 200
    fields = Page.fields | {"unread_count": INTEGER}


class NotificationViewSet(mixins.ListModelMixin, viewsets.GenericViewSet[Notification]):
    """One for each ending of an ingest or a rebuild, and for each alert. Newest first."""

    queryset = Notification.objects.none()
    serializer_class = NotificationSerializer
    filterset_class = NotificationFilter
    pagination_class = NotificationPage
    lookup_value_regex = r"\d{1,18}"
    serves_limited_keys = True

    def get_queryset(self) -> NotificationQuerySet:
        notifications, grant = Notification.objects.order_by("-id"), grant_of(self.request)
        if grant.kb_ids is None:
            return notifications
        # Through the job, since `kb_name` may be that of an earlier KB. An alert has no job.
        jobs = grant.narrow(TaskAudit.objects.filter(pk=OuterRef("job_id")))
        return notifications.filter(Exists(jobs))

    def get_paginated_response(self, data: Any) -> Response:
        response = super().get_paginated_response(data)
        response.data["unread_count"] = self.get_queryset().unread().count()
        return response

    @extend_schema(request=None, responses=ReadSerializer)
    def partial_update(self, request: Request, pk: str) -> Response:
        """Mark one as read."""
        Notification.objects.filter(pk=self.get_object().pk).mark_read()
        return Response({"read": True})

    @extend_schema(request=None, responses=UpdatedSerializer)
    @action(detail=False, methods=["post"], url_path="read-all")
    def read_all(self, request: Request) -> Response:
        """Mark all as read."""
        return Response({"updated": self.get_queryset().mark_read()})
