from typing import Any

from django.conf import settings
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from pydantic import BaseModel
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from ops.masking import MASK, masked


class ConfigView(APIView):
    @extend_schema(responses=OpenApiTypes.OBJECT)
    def get(self, request: Request) -> Response:
        """The settings in force. Secrets, and the values of unknown keys, show as `***`."""
        return Response(_shown(settings.EAGLE))


def _shown(section: BaseModel) -> dict[str, Any]:
    known = {
        name: _shown(value) if isinstance(value, BaseModel) else masked(value)
        for name, value in section
    }
    # An unknown key may be a secret under a mistyped name.
    return known | dict.fromkeys(section.model_extra or (), MASK)
