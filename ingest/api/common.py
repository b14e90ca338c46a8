"""Small pieces that several routes share."""

from typing import Any

from rest_framework import serializers


class OptionalText(serializers.CharField):
    """Stored as an empty string, shown as null."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(read_only=True, allow_null=True, **kwargs)

    def to_representation(self, value: str) -> Any:
        return value or None


class DeletedSerializer(serializers.Serializer[Any]):
    deleted = serializers.BooleanField()


def validated(serializer: serializers.BaseSerializer[Any]) -> dict[str, Any]:
    serializer.is_valid(raise_exception=True)
    return dict(serializer.validated_data)
