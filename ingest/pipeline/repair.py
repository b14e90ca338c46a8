"""Makes one Milvus collection equal to SQL, from stored vectors."""

from collections.abc import Set
from typing import Any

from more_itertools import chunked

from ingest.jobs.leases import Lease, Outcome
from ingest.models import Status
from ingest.pipeline import embedding, placing
from retrieval.milvus import drift
from retrieval.milvus.index import VectorIndex
from retrieval.models import Collection

BATCH_SIZE = 500


def repair(lease: Lease) -> Outcome:
    index = VectorIndex(Collection.objects.get(name=lease.job.subject))
    lease.enter(Status.INDEXING, "Comparing Milvus with SQL")
    tally = {"next_id": 0, "restored": 0, "removed": 0} | lease.stage.checkpoint
    for found in drift.compare(index, start=tally["next_id"]):
        _restore(lease, index, found.missing)
        for batch in chunked(found.stray, BATCH_SIZE):
            index.delete_entries(batch)
        tally["next_id"] = found.next_id
        tally["restored"] += len(found.missing)
        tally["removed"] += len(found.stray)
        with lease.fenced():
            lease.save_progress(**tally)
        lease.offer_to_give_way()
    # Milvus may have been emptied again meanwhile; then the next watch starts another repair.
    incomplete = drift.surplus(index) < 0
    with lease.fenced():
        index.collection.mark(incomplete=incomplete)
    return Outcome(f"Restored {tally['restored']} vectors and removed {tally['removed']} strays")


def _restore(lease: Lease, index: VectorIndex, entry_ids: Set[int]) -> None:
    for ids in chunked(entry_ids, BATCH_SIZE):
        batch: list[Any] = list(
            index.collection.entries.filter(id__in=ids).select_related("document")
        )
        if batch and index.collection.specialty:
            placing.write_to_milvus(index.collection, batch)
        elif batch:
            embedding.write_to_milvus(lease, batch, model=index.collection.model)
