"""The OpenTelemetry SDK: spans go to a collector if one is named, and else to a local file."""

import json
import logging
import sys
from collections.abc import Sequence

from django.conf import settings
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import Event, ReadableSpan, TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SpanExporter, SpanExportResult
from opentelemetry.trace import Status

from ops.masking import masked

span_logger = logging.getLogger("eagle.spans")

TRACES_PATH = "/v1/traces"
EXPORT_TIMEOUT_SECONDS = 2


class LogExporter(SpanExporter):
    def export(self, spans: Sequence[ReadableSpan]) -> SpanExportResult:
        for span in spans:
            span_logger.info("span", extra={"fields": json.loads(span.to_json(indent=None))})
        return SpanExportResult.SUCCESS


class CollectorExporter(SpanExporter):
    def __init__(self, endpoint: str) -> None:
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter

        url = endpoint.rstrip("/").removesuffix(TRACES_PATH) + TRACES_PATH
        self._otlp = OTLPSpanExporter(url, timeout=EXPORT_TIMEOUT_SECONDS)

    def export(self, spans: Sequence[ReadableSpan]) -> SpanExportResult:
        return self._otlp.export([_without_credentials(span) for span in spans])

    def shutdown(self) -> None:
        self._otlp.shutdown()


def make_provider() -> TracerProvider:
    resource = {
        "service.name": "eagle-rag",
        "service.version": settings.VERSION,
        "eagle.command": sys.argv[1] if sys.argv[1:] else "",
    }
    provider = TracerProvider(resource=Resource.create(resource))
    endpoint = settings.EAGLE.telemetry.otlp_endpoint
    exporter = CollectorExporter(endpoint) if endpoint else LogExporter()
    provider.add_span_processor(BatchSpanProcessor(exporter, schedule_delay_millis=1000))
    return provider


def _without_credentials(span: ReadableSpan) -> ReadableSpan:
    """A recorded exception may quote the URL that failed."""
    return ReadableSpan(
        name=span.name,
        context=span.context,
        parent=span.parent,
        resource=span.resource,
        attributes=masked(span.attributes),
        events=[Event(it.name, masked(it.attributes), it.timestamp) for it in span.events],
        links=span.links,
        kind=span.kind,
        status=Status(span.status.status_code, masked(span.status.description)),
        start_time=span.start_time,
        end_time=span.end_time,
        instrumentation_scope=span.instrumentation_scope,
    )
