"""Parses an original into chunk rows and their keyword index, a batch at a time."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import cache
from typing import TYPE_CHECKING

from django.conf import settings
from more_itertools import chunked

from ingest import parsing
from ingest.jobs.leases import Lease
from retrieval import files
from retrieval.errors import PermanentError
from retrieval.inference.hub import load_tokenizer
from retrieval.inference.memory import release_freed_memory
from retrieval.keywords import postings
from retrieval.models import Chunk, Document

if TYPE_CHECKING:
    from tokenizers import Tokenizer

# Bounds memory, and the time for which one transaction holds SQLite's only write lock.
BATCH_SIZE = 200
SLICE_SECONDS = 10
SLICE_GROWTH = 3
COUNTS = ["chunk_count", "term_count", "indexed_count"]


@cache
def tokenizer_for(model: str) -> "Tokenizer":
    return load_tokenizer(settings.EAGLE.embedding.text.tokenizer_for(model))


def parse_into_chunks(lease: Lease, document: Document) -> None:
    started = time.monotonic()
    slice_seconds: float = SLICE_SECONDS
    for batch in chunked(_read(document), BATCH_SIZE):
        if batch[0].position >= document.chunk_count:
            _write(lease, document, batch)
            if len(batch) == BATCH_SIZE and time.monotonic() - started > slice_seconds:
                lease.offer_to_give_way()
        elif Chunk.objects.filter(id__in=[chunk.id for chunk in batch]).count() == len(batch):
            # A parser cannot resume, so each run reads past what is stored. Slices that grow
            # with that stretch keep the total in proportion to the file.
            slice_seconds = SLICE_SECONDS + SLICE_GROWTH * (time.monotonic() - started)
        else:
            # An interrupted run wrote this part, and an upgrade has since changed how it is cut.
            _forget(lease, document)
            parse_into_chunks(lease, document)
            return
    # Or each worker would go on holding as much as its largest file once took.
    release_freed_memory()
    if not document.chunk_count:
        raise PermanentError(
            "no_text", "The file holds no text, so there is nothing to index. Check its content."
        )
    with lease.fenced():
        Document.objects.filter(pk=document.pk).update(password="")
        lease.save_progress(0, document.chunk_count, parsed=True)


def _read(document: Document) -> Iterator[Chunk]:
    blocks = parsing.parse(
        files.path_of_original(document),
        name=document.name,
        password=document.password,
        limits=parsing.Limits(max_pages=settings.EAGLE.ingest.limits.max_pdf_pages),
    )
    passages = parsing.chunk(blocks, tokenizer=tokenizer_for(document.kb.text_model))
    for position, passage in enumerate(passages):
        yield Chunk(
            document=document,
            position=position,
            kind=passage.kind,
            headings=list(passage.headings),
            content=passage.content,
            page_nums=list(passage.pages),
            boxes=[asdict(box) for box in passage.boxes],
        ).identify()


def _write(lease: Lease, document: Document, batch: Sequence[Chunk]) -> None:
    inverted = postings.invert(batch)
    document.chunk_count += len(batch)
    document.term_count += inverted.term_count
    with lease.fenced():
        Chunk.objects.bulk_create(batch)
        postings.write(document, inverted)
        document.save(update_fields=COUNTS)
        lease.save_progress()


def _forget(lease: Lease, document: Document) -> None:
    document.chunk_count = document.term_count = document.indexed_count = 0
    with lease.fenced():
        document.postings.all().delete()
        document.chunks.all().delete()
        document.save(update_fields=COUNTS)
