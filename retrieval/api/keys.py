from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, viewsets
from rest_framework.request import Request
from rest_framework.response import Response

from retrieval import access
from retrieval.api.auth import IsAdministrator
from retrieval.api.deleted import answers_deleted
from retrieval.models import ApiKey

MAX_KBS = 1000


class KeySerializer(serializers.ModelSerializer[ApiKey]):
    kb_names = serializers.ListField(
        child=serializers.CharField(max_length=64),
        default=list,
        max_length=MAX_KBS,
        help_text="Leave it empty for every knowledge base, later ones included.",
    )

    class Meta:
        model = ApiKey
        fields = [
            *("id", "name", "kb_names", "all_kbs", "read_only"),
            *("requests_per_minute", "created_at"),
        ]

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        # Elsewhere they are ignored, but here a mistyped limit would make a key without it.
        if unknown := sorted(set(self.initial_data) - set(attrs)):
            raise serializers.ValidationError(dict.fromkeys(unknown, "This cannot be set."))
        return attrs


class NewKeySerializer(KeySerializer):
    key = serializers.CharField(read_only=True, help_text="It cannot be shown again.")

    class Meta(KeySerializer.Meta):
        fields = [*KeySerializer.Meta.fields, "key"]


class KeyViewSet(mixins.ListModelMixin, viewsets.GenericViewSet[ApiKey]):
    """API keys, newest first. Only a key without limits, or a superuser, may manage them."""

    permission_classes = [IsAdministrator]
    queryset = ApiKey.objects.prefetch_related("kbs").order_by("-id")
    serializer_class = KeySerializer
    lookup_value_regex = r"\d{1,18}"

    @extend_schema(responses={201: NewKeySerializer})
    def create(self, request: Request) -> Response:
        """Make a key."""
        form = KeySerializer(data=request.data)
        form.is_valid(raise_exception=True)
        secret = access.create_key(**form.validated_data)
        shown = {**KeySerializer(access.find_key(secret)).data, "key": secret}
        return Response(shown, 201, headers={"Cache-Control": "no-store"})

    @answers_deleted
    def destroy(self, request: Request, **kwargs: Any) -> Response:
        """Revoke a key. Its next request is refused, and its open streams end."""
        self.get_object().delete()
        return Response({"deleted": True})
