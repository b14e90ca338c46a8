"""Compares SQL, the file store and Milvus, and mends what can be mended."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from functools import partial

from django.db import IntegrityError, transaction
from django.db.models import Exists, OuterRef
from django.utils import timezone

from ingest.jobs import creation
from ingest.models import Pipeline, TaskAudit
from ingest.services import documents, knowledge_bases, ownerless, uploads
from retrieval import files, vectors
from retrieval.errors import EagleError
from retrieval.milvus import connection as milvus
from retrieval.milvus import drift
from retrieval.milvus.index import VectorIndex
from retrieval.models import Chunk, Document, DocumentStatus, Image, KnowledgeBase, StoredVector
from retrieval.wording import counted

# A younger file without a row may belong to an upload that is about to commit.
UPLOAD_GRACE = timedelta(hours=1)
PING_TIMEOUT = 2


@dataclass(frozen=True)
class Problem:
    description: str
    # None where only the user can help.
    remedy: Callable[[], object] | None = None
    # The remedy is right only if SQL is: it would be wrong after a switch to another database.
    needs_operator: bool = False

    def __str__(self) -> str:
        return self.description


def verify(*, repair: bool = False, unattended: bool = False) -> list[Problem]:
    """Everything that is wrong. Repairs that take time are started as jobs."""
    problems = [
        *_in_jobs(),
        *_in_files(),
        *_in_ownerless_files(),
        *_in_stored_vectors(),
        *_in_milvus(),
    ]
    for problem in problems:
        if repair and problem.remedy and not (unattended and problem.needs_operator):
            _apply(problem.remedy)
    return problems


def watch_indexes() -> None:
    """The frequent, cheap check, which notices an emptied Milvus and late writes to it."""
    # An outage is the health probes' news to break.
    with suppress(EagleError):
        for index in VectorIndex.all():
            # A hung Milvus must not hold the process that the reconciler needs next.
            milvus.ping(PING_TIMEOUT)
            surplus = drift.surplus(index)
            if surplus < 0:
                index.collection.mark(incomplete=True)
            if index.collection.incomplete or (surplus and _trusts_surplus(index)):
                start_repair(index.name)


def start_repair(collection: str, reason: str = "Milvus differs from SQL") -> None:
    _apply(
        lambda: creation.start_job(
            Pipeline.REPAIR, subject=collection, name=collection, message=reason
        )
    )


def _trusts_surplus(index: VectorIndex) -> bool:
    """A Milvus server counts replaced rows too, until it compacts, which may take hours."""
    repairs = TaskAudit.objects.filter(pipeline=Pipeline.REPAIR, subject=index.name)
    recent = repairs.filter(created_at__gt=timezone.now() - timedelta(hours=1))
    return milvus.is_embedded() or not recent.exists()


def _apply(remedy: Callable[[], object]) -> None:
    # The database refuses a second job for the same subject: then the remedy is under way.
    with suppress(IntegrityError), transaction.atomic():
        remedy()


def _in_jobs() -> Iterator[Problem]:
    unfinished = TaskAudit.objects.unfinished()
    unattended = Document.objects.filter(kb__deleted_at=None).exclude(
        Exists(unfinished.filter(document=OuterRef("pk")))
    )
    for document in unattended.live().exclude(
        status__in=[DocumentStatus.READY, DocumentStatus.FAILED]
    ):
        yield Problem(
            f"{document.name} ({document.id}) is {document.status}, but no job is working on it",
            partial(uploads.start_ingest, document),
        )
    for document in unattended.exclude(deleted_at=None):
        yield Problem(
            f"{document.name} ({document.id}) is deleted, but no job is removing it",
            partial(documents.start_purge, document),
        )
    purges = unfinished.filter(kb=OuterRef("pk"), pipeline=Pipeline.DELETE, document=None)
    for kb in KnowledgeBase.objects.exclude(deleted_at=None).exclude(Exists(purges)):
        yield Problem(
            f"Knowledge base {kb.name} is deleted, but no job is removing it",
            partial(knowledge_bases.start_purge, kb),
        )


def _in_files() -> Iterator[Problem]:
    live, inventory = Document.objects.live(), files.Inventory()
    documents = live.exclude(size_bytes=None).only("name", "size_bytes").order_by("pk")
    for document in documents.iterator():
        # The listing may be older than the row, and the row older than a deletion.
        if inventory.size_of(document.storage_key) == document.size_bytes:
            continue
        if not files.has_original(document) and live.filter(pk=document.pk).exists():
            yield Problem(
                f"The original of {document.name} ({document.id}) is missing or damaged; "
                "upload it again to restore it"
            )
    images = Image.objects.filter(document__deleted_at=None).select_related("document")
    for image in images.order_by("document_id").iterator():
        if inventory.size_of(image.storage_key):
            continue
        if not files.exists(image.storage_key) and live.filter(pk=image.document_id).exists():
            yield Problem(
                f"Picture {image} of {image.document.name} is missing; "
                "delete the document and upload it again"
            )


def _in_ownerless_files() -> Iterator[Problem]:
    cutoff = timezone.now() - UPLOAD_GRACE
    for file in ownerless.find():
        if file.modified_at < cutoff:
            yield Problem(
                f"No document owns the file {file.key}; a repair moves it to {files.SET_ASIDE}/",
                partial(files.set_aside, file.key),
                needs_operator=True,
            )


def _in_stored_vectors() -> Iterator[Problem]:
    if unused := vectors.unused().count():
        yield Problem(f"{unused} stored vectors belong to no chunk", vectors.unused().delete)
    for kb in KnowledgeBase.objects.live():
        for entries in (Chunk.objects.indexed(), Image.objects.indexed()):
            stored = StoredVector.objects.filter(
                model=kb.model_for(entries.model.modality), content_hash=OuterRef("content_hash")
            )
            if lacking := entries.filter(document__kb=kb).exclude(Exists(stored)).count():
                what = counted(lacking, entries.model.__name__.lower())
                yield Problem(
                    f"{kb.name} lacks the stored vector of {what}",
                    partial(knowledge_bases.rebuild_kb, kb=kb),
                )


def _in_milvus() -> Iterator[Problem]:
    for index in VectorIndex.all():
        missing = stray = 0
        try:
            for found in drift.compare(index):
                missing += len(found.missing)
                stray += len(found.stray)
        except EagleError as error:
            yield Problem(f"{index.name} could not be checked. {error}")
            continue
        if missing or stray:
            yield Problem(
                f"{index.name} lacks {missing} vectors and holds {stray} that belong to no chunk",
                partial(start_repair, index.name),
            )
