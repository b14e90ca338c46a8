from typing import Any

from rest_framework import serializers
from rest_framework.pagination import LimitOffsetPagination
from rest_framework.request import Request
from rest_framework.response import Response


class Page(LimitOffsetPagination):
    """`{items, total, limit, offset}`. A limit out of range is refused, not quietly changed."""

    default_limit = 50
    max_limit = 500
    numbers: tuple[str, ...] = ("total", "limit", "offset")

    def get_limit(self, request: Request) -> int:
        field = serializers.IntegerField(min_value=1, max_value=self.max_limit)
        return _read(request, "limit", field, self.default_limit)

    def get_offset(self, request: Request) -> int:
        return _read(request, "offset", serializers.IntegerField(min_value=0, max_value=2**31), 0)

    def get_paginated_response(self, data: Any) -> Response:
        return Response(
            {"items": data, "total": self.count, "limit": self.limit, "offset": self.offset}
        )

    def get_paginated_response_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        numbers = {name: {"type": "integer"} for name in self.numbers}
        properties = {"items": schema, **numbers}
        return {"type": "object", "required": list(properties), "properties": properties}


def _read(request: Request, name: str, field: serializers.IntegerField, default: int) -> int:
    try:
        return int(field.run_validation(request.query_params.get(name, default)))
    except serializers.ValidationError as error:
        raise serializers.ValidationError({name: error.detail}) from None
