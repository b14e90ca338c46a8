"""Makes a document's text searchable: by keyword once it is parsed, by meaning once embedded."""

from ingest.jobs.leases import Lease, Outcome
from ingest.models import Status
from ingest.pipeline import chunks, embedding
from retrieval import vectors
from retrieval.models import Document
from retrieval.wording import counted

INDEX_BATCH = 500
# From this many new rows on, searches gain more from a flush than the flush costs.
WORTH_A_FLUSH = 200


def ingest_text(lease: Lease) -> Outcome:
    document = Document.objects.select_related("kb").get(pk=lease.job.subject)
    if not lease.stage.checkpoint.get("parsed"):
        lease.enter(Status.RENDERING, "Parsing")
        chunks.parse_into_chunks(lease, document)
        lease.offer_to_give_way()
    if lease.stage.checkpoint.get("embedded", 0) < document.chunk_count:
        lease.enter(Status.EMBEDDING, f"Embedding {counted(document.chunk_count, 'chunk')}")
        _embed(lease, document)
    lease.enter(Status.INDEXING, "Writing the vectors to Milvus")
    _index(lease, document)
    return Outcome(f"Indexed {counted(document.chunk_count, 'chunk')}")


def _embed(lease: Lease, document: Document) -> None:
    model, total = document.kb.text_model, document.chunk_count
    while True:
        done = lease.stage.checkpoint.get("embedded", 0)
        batch = list(document.chunks.starting_at(done)[: embedding.batch_size()])
        computed = embedding.compute_missing(batch, model=model)
        done += len(batch)
        with lease.fenced():
            vectors.store(computed, model=model)
            lease.save_progress(done, total, embedded=done)
        if done >= total:
            return
        lease.offer_to_give_way()


def _index(lease: Lease, document: Document) -> None:
    while batch := list(document.chunks.starting_at(document.indexed_count)[:INDEX_BATCH]):
        index = embedding.write_to_milvus(lease, batch, model=document.kb.text_model)
        document.indexed_count += len(batch)
        with lease.fenced():
            document.save(update_fields=["indexed_count"])
            lease.save_progress()
        if document.indexed_count < document.chunk_count:
            lease.offer_to_give_way()
        elif document.chunk_count >= WORTH_A_FLUSH:
            index.settle()
