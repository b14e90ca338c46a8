"""Milvus Lite counts by walking every row, while searches wait, and we ask every few seconds."""

from functools import lru_cache
from typing import Any


def count(collection: Any) -> int:
    return _count(collection, next_write=collection._next_seq)


@lru_cache(maxsize=16)
def _count(collection: Any, *, next_write: int) -> int:
    return int(collection._num_entities(partition_names=None))
