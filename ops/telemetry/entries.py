"""What is kept of a log record: taken in the caller's context, and safe to store and to show."""

import logging
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Self

from opentelemetry import trace

from ops.masking import mask_credentials
from retrieval import telemetry

CONTEXT_FIELDS = ("job_id", "queue", "request_id", "trace_id")
MAX_MESSAGE_LENGTH = 8000


class MaskingFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return mask_credentials(super().format(record))


_message_with_traceback = MaskingFormatter()


@dataclass(frozen=True, slots=True)
class Entry:
    level: int
    logger: str
    message: str
    context: Mapping[str, str] = field(default_factory=dict)
    fields: Mapping[str, object] = field(default_factory=dict)
    created_at: datetime = field(default_factory=lambda: datetime.now(UTC))
    pid: int = field(default_factory=os.getpid)

    @classmethod
    def of(cls, record: logging.LogRecord) -> Self:
        return cls(
            level=record.levelno,
            logger=record.name,
            message=_storable(_shortened(_message_with_traceback.format(record))),
            context=_context_of(record),
            fields=getattr(record, "fields", {}),
        )


def _context_of(record: logging.LogRecord) -> dict[str, str]:
    known = dict(telemetry.context.get())
    if (span := trace.get_current_span().get_span_context()).is_valid:
        known["trace_id"] = trace.format_trace_id(span.trace_id)
    # Django logs a failed response only after the middleware has returned.
    if request_id := getattr(getattr(record, "request", None), "request_id", None):
        known["request_id"] = request_id
    found = {name: getattr(record, name, None) or known.get(name) for name in CONTEXT_FIELDS}
    return {name: _storable(str(value)[:128]) for name, value in found.items() if value}


def _shortened(text: str) -> str:
    """Both ends stay, since a traceback's last line says the most."""
    half = MAX_MESSAGE_LENGTH // 2
    return text if len(text) <= MAX_MESSAGE_LENGTH else f"{text[:half]} […] {text[-half:]}"


def _storable(text: str) -> str:
    """A database would refuse a NUL or half a surrogate pair, and the whole batch with it."""
    return text.encode(errors="replace").decode().replace("\0", "?")
