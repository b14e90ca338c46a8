"""Decides which pipeline reads a document."""

from ingest.jobs.leases import Lease, Outcome
from ingest.models import Stage
from ingest.parsing import detect_format
from retrieval import files, telemetry
from retrieval.models import Document


def route(lease: Lease) -> Outcome:
    document = Document.objects.get(pk=lease.job.subject)
    file_format = detect_format(files.path_of_original(document), document.name)
    with lease.fenced():
        Document.objects.filter(pk=document.pk).update(
            pipeline="knowhere", extra=document.extra | {"format": file_format}
        )
    telemetry.ai_event("route", document_id=str(document.pk), format=file_format, to="knowhere")
    message = f"Routed to knowhere_queue, since its content is {file_format}"
    return Outcome(message, next_stages=[Stage.Kind.PARSE])
