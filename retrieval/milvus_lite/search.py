"""Takes the place of Milvus Lite's search loop, and gives the same answers ten times as fast.

Its own asks in Python of every row whether it was since replaced or deleted. This one scores all
rows in one product, and asks that of the best alone. It reads Milvus Lite's internals, so the
version is pinned and a test compares the two.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from milvus_lite.search.executor_indexed import execute_search_with_index
from milvus_lite.search.filter import evaluate_mask
from numpy.typing import NDArray

# Under this share of a table's rows, picking them out is quicker than scoring all.
FEW_ROWS = 0.2


class Candidates(NamedTuple):
    ids: NDArray[np.int64]
    # Each write has a higher number than those before it.
    writes: NDArray[np.uint64]
    scores: NDArray[np.float32]


def search(**asked: Any) -> Any:
    is_like_ours = (
        asked["metric_type"] == "IP"
        and len(asked["query_vectors"]) == 1
        and asked["output_fields"] == [asked["pk_field"]]
        and not asked["partition_names"]
    )
    return [_nearest(**asked)] if is_like_ours else execute_search_with_index(**asked)


def _nearest(
    *,
    query_vectors: NDArray[np.float32],
    segments: Sequence[Any],
    memtable: Any,
    delta_index: Any,
    top_k: int,
    pk_field: str,
    vector_field: str,
    compiled_filter: Any,
    **_: Any,
) -> list[dict[str, Any]]:
    def candidates_in(table: pa.Table, vectors: NDArray[np.float32]) -> Candidates:
        rows = np.arange(len(table))
        if compiled_filter:
            rows = rows[evaluate_mask(compiled_filter, table)]
        [query] = query_vectors
        is_few = len(rows) < FEW_ROWS * len(table)
        scores = vectors[rows] @ query if is_few else (vectors @ query)[rows]
        return Candidates(table[pk_field].to_numpy()[rows], table["_seq"].to_numpy()[rows], scores)

    parts = [candidates_in(each.table, each.vectors) for each in segments if each.num_rows]
    if batches := memtable._insert_batches:
        unflushed = pa.Table.from_batches(batches).combine_chunks()
        vectors = unflushed[vector_field].chunk(0).flatten().to_numpy().reshape(len(unflushed), -1)
        parts.append(candidates_in(unflushed, vectors))
    if not parts:
        return []
    found = Candidates(*map(np.concatenate, zip(*parts, strict=True)))
    unflushed_writes = {id_: write for id_, (_, _, write) in memtable.pk_index_snapshot()}
    unflushed_deletions = memtable.delete_index_snapshot()

    def is_current(id_: int, write: int) -> bool:
        later = [unflushed_writes.get(id_, 0), unflushed_deletions.get(id_, [0])[0]]
        later += (each.seqs[row] for each in segments if (row := each.find_row(id_)) is not None)
        return max(later) <= write and not delta_index.is_deleted(id_, write)

    hits: dict[int, float] = {}
    for row in _best_first(found.scores, expected=top_k):
        if is_current(id_ := int(found.ids[row]), int(found.writes[row])):
            hits[id_] = float(found.scores[row])
        if len(hits) == top_k:
            break
    return [{"id": id_, "distance": -score, "entity": {}} for id_, score in hits.items()]


def _best_first(scores: NDArray[np.float32], *, expected: int) -> Iterator[int]:
    """Positions. Those far beyond the `expected` are sorted only if they are asked for."""
    head = 2 * expected
    order = np.argpartition(-scores, head) if head < len(scores) else np.arange(len(scores))
    for part in (order[:head], order[head:]):
        yield from part[np.argsort(-scores[part], kind="stable")].tolist()
