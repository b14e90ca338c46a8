from typing import Any

from rest_framework import serializers
from rest_framework.pagination import LimitOffsetPagination
from rest_framework.request import Request
from rest_framework.response import Response

INTEGER = {"type": "integer"}


class Page(LimitOffsetPagination):
    """`{items, total, limit, offset}`. A limit out of range is refused, not quietly changed."""

    default_limit = 50
    max_limit = 500
    # The schemas of what stands beside `items`.
    fields: dict[str, Any] = dict.fromkeys(("total", "limit", "offset"), INTEGER)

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
        properties = {"items": schema, **self.fields}
        return {"type": "object", "required": list(properties), "properties": properties}


def _read(request: Request, name: str, field: serializers.IntegerField, default: int) -> int:
    try:
        return int(field.run_validation(request.query_params.get(name, default)))
    except serializers.ValidationError as error:
        raise serializers.ValidationError({name: error.detail}) from None
