"""Small pieces that several routes share."""

from typing import Any

from rest_framework import serializers


class JobIdSerializer(serializers.Serializer[Any]):
    job_id = serializers.CharField()


def validated(serializer: serializers.BaseSerializer[Any]) -> dict[str, Any]:
    serializer.is_valid(raise_exception=True)
    return dict(serializer.validated_data)
