"""Keeps secrets out of what operators and their tools are shown."""

import re
from collections.abc import Mapping
from typing import Any

from pydantic import SecretStr

MASK = "***"
# Bounded, so that no text makes the search take quadratic time.
URL_CREDENTIALS = re.compile(r"(?<=://)([^/:\s]{0,256}):\S{0,2048}@")
URL_TOKEN = re.compile(r"(https?://)[^/:@\s]+@")
SECRET_PARAMETER = re.compile(
    r"((?:password|secret|token|signature|api_?key|[?&]key)=)[^&\s]+", re.IGNORECASE
)


def mask_credentials(text: str) -> str:
    text = URL_CREDENTIALS.sub(rf"\1:{MASK}@", text)
    text = URL_TOKEN.sub(rf"\1{MASK}@", text)
    return SECRET_PARAMETER.sub(rf"\1{MASK}", text)


def masked(value: Any) -> Any:
    """A copy of nested data that is safe to show, and that JSON can hold."""
    match value:
        case None | bool() | int() | float():
            return value
        case SecretStr():
            return MASK if value else ""
        case Mapping():
            return {str(key): masked(item) for key, item in value.items()}
        case list() | tuple():
            return [masked(item) for item in value]
    return mask_credentials(str(value))
