from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers


class DeletedSerializer(serializers.Serializer[Any]):
    deleted = serializers.BooleanField()


# A DELETE answers 200 with a body, where the schema would otherwise say 204.
answers_deleted = extend_schema(responses={200: DeletedSerializer})
