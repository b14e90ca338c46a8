"""Searches for a question that may lean on those before it, with no model to rewrite it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from retrieval.answers.sources import bears_on_the_question
from retrieval.search.request import SearchRequest
from retrieval.search.results import Hit, Results

QUESTIONS_RECALLED = 2


@dataclass(frozen=True)
class Exchange:
    """An earlier question and its answer, both shortened."""

    question: str
    answer: str


def in_context(request: SearchRequest, history: Sequence[Exchange]) -> SearchRequest:
    earlier = [exchange.question for exchange in history[-QUESTIONS_RECALLED:]]
    return replace(request, query="\n".join([*earlier, request.query]))


def blend(alone: Results, contextual: Results, *, top_k: int) -> Results:
    """By mean score: what suits the new question and the subject comes first."""
    searches = [alone, contextual]
    # A question such as "Why?" finds only noise by itself.
    if not finds_something(alone):
        searches.remove(alone)
    found = defaultdict(list)
    for hit in (hit for results in searches for hit in results.hits):
        found[hit.chunk.id].append(hit)
    hits = [_mean(same, len(searches)) for same in found.values()]
    return replace(
        alone,
        hits=sorted(hits, key=lambda hit: -(hit.score or 0))[:top_k],
        images=searches[0].images,
        degraded=list(dict.fromkeys([*alone.degraded, *contextual.degraded])),
        seconds={
            name: round(alone.seconds.get(name, 0) + contextual.seconds.get(name, 0), 4)
            for name in alone.seconds | contextual.seconds
        },
    )


def finds_something(results: Results) -> bool:
    return any(bears_on_the_question(hit, results) for hit in results.hits)


def _mean(same: Sequence[Hit], searches: int) -> Hit:
    # In rising order, so that each retriever keeps its best.
    scores = sorted((pair for hit in same for pair in hit.scores.items()), key=lambda p: p[1])
    score = sum(hit.score or 0 for hit in same) / searches
    return replace(same[0], score=score, scores=dict(scores))
