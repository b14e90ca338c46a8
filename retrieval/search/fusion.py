"""Merges the retrievers' scores into one ranking."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

Scores = Mapping[int, float]

MAX_KEYWORD_WEIGHT = 0.6


def fuse(*, keyword: Scores, dense: Sequence[Scores]) -> dict[int, float]:
    """Chunk ids, best first, with scores from 0 to 1. `dense` has one entry for each model."""
    dense = [scores for scores in dense if scores]
    weight = _keyword_weight(keyword) if dense else 1.0
    fused: dict[int, float] = defaultdict(float)
    for share, scores in [(weight, keyword), *((1 - weight, scores) for scores in dense)]:
        for chunk_id, score in _stretch(scores).items():
            fused[chunk_id] += share * score
    return dict(sorted(fused.items(), key=lambda item: (-item[1], item[0])))


def _keyword_weight(keyword: Scores) -> float:
    """Trust keywords as far as the best chunk matches the whole query.

    A code or a name matches in full, and must win. A long question whose best match is a few
    of its filler words is better left to the meaning.
    """
    coverage = min(max(keyword.values(), default=0.0), 1.0)
    return MAX_KEYWORD_WEIGHT * coverage


def _stretch(scores: Scores) -> dict[int, float]:
    low, high = min(scores.values(), default=0), max(scores.values(), default=0)
    return {id_: (s - low) / (high - low) if high > low else 1.0 for id_, s in scores.items()}
