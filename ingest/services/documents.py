from uuid import UUID

from django.db import transaction
from django.utils import timezone

from ingest.jobs import creation
from ingest.models import DeadLetter, Pipeline, TaskAudit
from ingest.services import jobs
from retrieval.models import Document, KnowledgeBase


@transaction.atomic
def delete_document(*, document_id: UUID) -> bool:
    """Hide a document at once; a job then removes it. False if there was none."""
    document = Document.objects.live().filter(pk=document_id)
    # The KB's lock keeps an upload of the same bytes from restarting it meanwhile.
    owner = KnowledgeBase.objects.filter(pk__in=document.values("kb"))
    list(owner.select_for_update(no_key=True))
    if (found := document.first()) is None:
        return False
    for job in found.jobs.select_for_update():
        jobs.stop(job, "Cancelled, because the document was deleted")
        jobs.close_dead_letter(job, DeadLetter.Outcome.DISCARDED)
    document.update(deleted_at=timezone.now())
    start_purge(found)
    return True


def start_purge(document: Document) -> TaskAudit:
    return creation.start_job(
        Pipeline.DELETE, subject=document.id, name=document.name, kb=document.kb, document=document
    )
