"""Has the repair job fill Milvus with vectors that reached SQL by another way than an ingest."""

from collections.abc import Iterable

from ingest.management.progress import see_through, wait_for
from ingest.models import Pipeline, TaskAudit
from ingest.services import integrity
from retrieval.models import Collection, KnowledgeBase

REASON = "Vectors were read from an archive"


def start(collections: Iterable[Collection]) -> None:
    for collection in collections:
        # Until the repair ends, searches say that they may miss something.
        collection.mark(incomplete=True)
        integrity.start_repair(collection.name, REASON)


def wait_until_filled(kb: KnowledgeBase) -> None:
    for collection in Collection.objects.of([kb]):
        repairs = TaskAudit.objects.filter(pipeline=Pipeline.REPAIR, subject=collection.name)
        job = repairs.latest("created_at")
        # One that was under way already may have passed the KB's ids before they were there.
        if job.created_at < kb.updated_at:
            wait_for([job.pk], label="Waiting for an earlier repair")
            integrity.start_repair(collection.name, REASON)
            job = repairs.latest("created_at")
        see_through(job, label=f"Filling {collection.name}")
