"""Trace ids always flow from a request to its jobs. Spans are recorded only on request."""

import random
from collections.abc import Mapping

from django.conf import settings
from opentelemetry import trace
from opentelemetry.context import Context
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator


def is_recording() -> bool:
    return settings.EAGLE.telemetry.enabled and settings.EAGLE.telemetry.tracing_enabled


def install() -> None:
    if is_recording():
        from ops.telemetry.spans import make_provider

        trace.set_tracer_provider(make_provider())


def flush() -> None:
    if force_flush := getattr(trace.get_tracer_provider(), "force_flush", None):
        force_flush(timeout_millis=2000)


def parent_of_request(headers: Mapping[str, str]) -> Context:
    """The caller's trace if it names one. Its baggage is left out, or each job would store it."""
    context = TraceContextTextMapPropagator().extract(headers)
    if is_recording() or trace.get_current_span(context).get_span_context().is_valid:
        return context
    # Without the SDK nothing makes ids, yet the API passes these on to the logs and the jobs.
    ids = trace.SpanContext(random.getrandbits(128), random.getrandbits(64), is_remote=False)
    return trace.set_span_in_context(trace.NonRecordingSpan(ids))
