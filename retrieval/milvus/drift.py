"""Finds where Milvus differs from SQL, while both are being written."""

from collections.abc import Iterator
from dataclasses import dataclass

from django.db.models import Q, Sum

from retrieval.milvus.text_index import TextIndex
from retrieval.models.chunks import CHUNK_ID_LIMIT

IDS_PER_STEP = 8_000


@dataclass(frozen=True)
class Drift:
    missing: set[int]
    stray: set[int]
    next_id: int


def surplus(index: TextIndex) -> int:
    """A quick check by counts: below zero if Milvus lacks rows, above zero if it has too many."""
    before = _bounds(index)
    count = index.count()
    after = _bounds(index)
    # A job may write or remove rows between the readings, so only what both agree on counts.
    least, most = min(before[0], after[0]), max(before[1], after[1])
    return min(count - least, 0) or max(count - most, 0)


def compare(index: TextIndex, *, start: int = 0) -> Iterator[Drift]:
    """Compare id by id, in steps of bounded size. Ids are hashes, so they spread evenly."""
    step = CHUNK_ID_LIMIT // (1 + _bounds(index)[1] // IDS_PER_STEP) + 1
    for low in range(start, CHUNK_ID_LIMIT, step):
        high = min(low + step, CHUNK_ID_LIMIT)
        chunks = index.collection.chunks.filter(id__gte=low, id__lt=high)
        # A chunk enters SQL, then Milvus, then counts as indexed. Reading in the opposite
        # order keeps one that is on its way from looking either missing or stray.
        expected = set(chunks.indexed().values_list("id", flat=True))
        present = index.ids_between(low, high)
        known = set(chunks.values_list("id", flat=True))
        yield Drift(missing=(expected & known) - present, stray=present - known, next_id=high)


def _bounds(index: TextIndex) -> tuple[int, int]:
    totals = index.collection.documents.aggregate(
        least=Sum("indexed_count", filter=Q(deleted_at=None), default=0),
        most=Sum("chunk_count", default=0),
    )
    return totals["least"], totals["most"]
