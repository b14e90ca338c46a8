"""What the code says about its own work. `ops.telemetry` decides where that goes."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from types import MappingProxyType

from opentelemetry import trace

tracer = trace.get_tracer("eagle_rag")
ai_logger = logging.getLogger("eagle.ai")

# `request_id`, `job_id` and `queue`, as far as they are known, for every line that is logged.
context: ContextVar[Mapping[str, str]] = ContextVar("context", default=MappingProxyType({}))


@contextmanager
def bound(**fields: str) -> Iterator[None]:
    token = context.set({**context.get(), **fields})
    try:
        yield
    finally:
        context.reset(token)


def ai_event(name: str, **fields: object) -> None:
    ai_logger.info(name, extra={"fields": fields})
