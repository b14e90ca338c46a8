"""Embeds a KB's stored text again. Each vector replaces its old self, so search never stops."""

from django.db.models import Sum

from ingest.jobs.leases import Lease, Outcome
from ingest.models import Status
from ingest.pipeline import embedding
from retrieval import vectors
from retrieval.models import Document, KnowledgeBase
from retrieval.wording import counted


def rebuild(lease: Lease) -> Outcome:
    kb = KnowledgeBase.objects.get(pk=lease.job.subject)
    # Later uploads are embedded afresh by their own jobs.
    documents = kb.documents.live().filter(created_at__lte=lease.job.created_at).order_by("id")
    total = documents.aggregate(chunks=Sum("chunk_count", default=0))["chunks"]
    lease.enter(Status.EMBEDDING, f"Embedding {counted(total, 'chunk')} again")
    resumed = lease.stage.checkpoint
    document = documents.filter(id__gte=resumed.get("document", 0)).first()
    while document:
        same = str(document.id) == resumed.get("document")
        _embed_again(lease, document, kb.text_model, resumed["position"] if same else 0, total)
        document = documents.filter(id__gt=document.id).first()
    lease.enter(Status.INDEXING, "The new vectors are in Milvus")
    return Outcome(f"Rebuilt {counted(lease.stage.checkpoint.get('done', 0), 'chunk')}")


def _embed_again(lease: Lease, document: Document, model: str, start: int, total: int) -> None:
    while batch := list(document.chunks.starting_at(start)[: embedding.batch_size()]):
        computed = vectors.compute(batch, model=model)
        with lease.fenced():
            vectors.store(computed, model=model)
        embedding.write_to_milvus(lease, batch, model=model)
        start += len(batch)
        done = lease.stage.checkpoint.get("done", 0) + len(batch)
        with lease.fenced():
            lease.save_progress(done, total, done=done, document=str(document.id), position=start)
        lease.offer_to_give_way()
