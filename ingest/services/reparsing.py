"""Parsing again from the stored originals, as after an upgrade that reads them better."""

from django.db import transaction

from ingest.jobs import creation
from ingest.models import DeadLetter, Pipeline, TaskAudit
from ingest.services import jobs, knowledge_bases
from retrieval.errors import Conflict
from retrieval.models import Document, DocumentStatus, KnowledgeBase

# A document's text is swapped in one transaction, for which SQLite's other writers wait.
MAX_CHUNKS = 10_000


@transaction.atomic
def reparse_document(*, document: Document) -> TaskAudit:
    """It keeps its id and stays searchable, also if the job fails."""
    knowledge_bases.lock(document.kb)
    if not Document.objects.live().filter(pk=document.pk, status=DocumentStatus.READY).exists():
        raise Conflict("Only a ready document can be parsed again. Retry its job instead.")
    if document.chunk_count > MAX_CHUNKS:
        raise Conflict(
            f"A document of more than {MAX_CHUNKS:,} chunks cannot be parsed again. "
            "Delete it, and upload it again."
        )
    for job in document.jobs.select_for_update():
        if job.is_finished:
            jobs.close_dead_letter(job, DeadLetter.Outcome.REPLAYED)
        elif job.pipeline == Pipeline.REPARSE:
            return job
        else:
            # A document's text has one writer at a time.
            raise Conflict("Its figures are still being indexed. Try again once they are.")
    return creation.start_job(
        Pipeline.REPARSE, subject=document.id, name=document.name, kb=document.kb, document=document
    )


@transaction.atomic
def reparse_kb(*, kb: KnowledgeBase) -> TaskAudit:
    """A job that starts one for each ready document."""
    knowledge_bases.lock(kb)
    running = TaskAudit.objects.unfinished().filter(pipeline=Pipeline.REPARSE_KB, subject=kb.pk)
    return running.first() or creation.start_job(
        Pipeline.REPARSE_KB, subject=kb.pk, name=kb.name, kb=kb
    )
