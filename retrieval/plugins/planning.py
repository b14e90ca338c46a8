"""Which of the plugins' collections a search looks in, and what their hits count for."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from retrieval.errors import EagleError
from retrieval.models import Collection
from retrieval.plugins.contract import CollectionQueryPlan, QueryRouteDecision
from retrieval.plugins.encoders import Encoder
from retrieval.plugins.host import host
from retrieval.plugins.registry import CollectionProfile, is_default_collection
from retrieval.search.failures import Failures
from retrieval.search.request import MAX_TOP_K

# No plugin said that the query suits a collection which only the scope brought in.
UNASKED_WEIGHT = 0.5


@dataclass(frozen=True)
class Plan:
    collection: Collection
    profile: CollectionProfile
    encoder: Encoder
    top_k: int
    is_asked_for: bool


def plans_for(
    decision: QueryRouteDecision | None,
    filled: Sequence[Collection],
    failures: Failures,
    *,
    add_the_rest: bool,
) -> list[Plan]:
    """`filled` are the plugins' collections that hold anything of the scope's KBs."""
    plans: dict[Collection, Plan] = {}
    for asked in decision.plans if decision else ():
        if not is_default_collection(asked.collection):
            with failures.tolerating(asked.collection):
                plans |= {plan.collection: plan for plan in _as_asked(asked, filled)}
    for collection in filled if add_the_rest else ():
        if collection not in plans:
            with failures.tolerating(collection.specialty):
                plans[collection] = _unasked(collection)
    return list(plans.values())


def merge(
    ranking: dict[int, float], found: Sequence[tuple[Plan, Mapping[int, float]]]
) -> dict[int, float]:
    """By rank, since nothing is known of the scale of a plugin's scores."""
    lists = [(1 if plan.is_asked_for else UNASKED_WEIGHT, hits) for plan, hits in found if hits]
    if not lists:
        return ranking
    merged: dict[int, float] = defaultdict(float)
    for weight, hits in [(1, ranking), *lists]:
        for rank, id_ in enumerate(hits, 2):
            merged[id_] += weight / rank
    best = max(merged.values())
    return {id_: merged[id_] / best for id_ in sorted(merged, key=lambda id_: -merged[id_])}


def _as_asked(asked: CollectionQueryPlan, filled: Sequence[Collection]) -> Iterator[Plan]:
    profile, encoder = host().encoders.pair(asked.collection, asked.encoder)
    named = [each for each in filled if each.specialty == profile.name]
    usable = [each for each in named if each.model == encoder.model]
    if named and not usable:
        raise _outdated(named[0])
    top_k = min(max(asked.top_k, 1), MAX_TOP_K)
    return (Plan(each, profile, encoder, top_k, is_asked_for=True) for each in usable)


def _unasked(collection: Collection) -> Plan:
    registry = host().encoders
    makers = [each for each in registry.encoders.values() if each.model == collection.model]
    if not makers or collection.specialty not in registry.collections:
        raise _outdated(collection)
    profile, encoder = registry.pair(collection.specialty, makers[0].name)
    return Plan(collection, profile, encoder, CollectionQueryPlan.top_k, is_asked_for=False)


def _outdated(collection: Collection) -> EagleError:
    return EagleError(
        f"{collection.name} was filled by {collection.model}, which is not in use for it. "
        "Restore the plugin, or rebuild the knowledge base."
    )
