"""What drf-spectacular cannot work out from the views."""

from typing import Any

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.openapi import AutoSchema

ERROR = {
    "description": "`detail` is a sentence; for 422, `{code, reason, suggestion}` or a list of "
    "`{loc, msg, type}`.",
    "content": {
        "application/json": {
            "schema": {"type": "object", "required": ["detail"], "properties": {"detail": {}}}
        }
    },
}


class Schema(AutoSchema):
    def get_operation(self, *args: Any, **kwargs: Any) -> Any:
        if operation := super().get_operation(*args, **kwargs):
            operation["responses"].setdefault("default", ERROR)
        return operation


class KeyScheme(OpenApiAuthenticationExtension):
    target_class = "retrieval.api.auth.KeyAuthentication"
    name = "key"

    def get_security_definition(self, auto_schema: AutoSchema) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}
