"""Runs the retrievers side by side. Each one fails alone."""

import time
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass
from functools import cache

from django.conf import settings
from django.db import close_old_connections

from retrieval import telemetry
from retrieval.errors import EagleError
from retrieval.models import Collection, Modality
from retrieval.plugins.planning import Plan
from retrieval.plugins.searching import SearchHooks
from retrieval.scope import Scope
from retrieval.search.failures import Failures
from retrieval.search.request import SearchRequest
from retrieval.search.results import Route, SearchFailed
from retrieval.search.retrievers import (
    DenseRetriever,
    KeywordRetriever,
    LookalikeRetriever,
    VectorRetriever,
    VisualRetriever,
)
from retrieval.search.specialised import SpecialisedRetriever


@cache
def _threads_for(component: str) -> ThreadPoolExecutor:
    """Bounded and apart, so that one which hangs neither piles up threads nor takes another's."""
    return ThreadPoolExecutor(32, thread_name_prefix=f"retriever-{component}")


@dataclass(frozen=True)
class Candidates:
    """One retriever's answer: chunk ids or, from a visual one, image ids."""

    component: str
    scores: dict[int, float]
    seconds: float


Pending = dict[VectorRetriever, Future[Candidates]]


def recall(
    request: SearchRequest,
    route: Route,
    scope: Scope,
    collections: Sequence[Collection],
    failures: Failures,
    *,
    limit: int,
    hooks: SearchHooks,
    plans: Sequence[Plan],
) -> list[Candidates]:
    pending = _start(
        _vector_retrievers(request, route, scope, collections, limit, hooks, plans), request.query
    )
    answers = []
    by_keyword = bool(request.query and scope.kbs) and "text" in route.selected
    if by_keyword:
        # Here, where a connection to the database is already open.
        with failures.tolerating(KeywordRetriever.component):
            answers.append(_run(KeywordRetriever(scope, limit=limit), request.query))
    answers += _gather(pending, failures)
    if (pending or by_keyword) and not answers:
        reasons = "; ".join(failure.reason.rstrip(".") for failure in failures)
        raise SearchFailed(f"Nothing could be searched. {reasons}.")
    return answers


def recall_pictures(
    query: str, scope: Scope, collections: Sequence[Collection], failures: Failures, *, limit: int
) -> list[Candidates]:
    """For a search that has its text already."""
    timeout = settings.EAGLE.router.retriever_timeout
    retrievers = (
        VisualRetriever(collection, scope, limit=limit, timeout=timeout)
        for collection in collections
        if collection.modality == Modality.VISUAL
    )
    return _gather(_start(retrievers, query), failures)


def _start(retrievers: Iterable[VectorRetriever], query: str) -> Pending:
    return {
        retriever: _threads_for(retriever.component).submit(
            copy_context().run, _run_in_thread, retriever, query
        )
        for retriever in retrievers
    }


def _gather(pending: Pending, failures: Failures) -> list[Candidates]:
    answers = []
    for retriever, future in pending.items():
        with failures.tolerating(retriever.component):
            answers.append(_wait(retriever, future))
            if retriever.collection.incomplete:
                failures.note(retriever.component, "Milvus lost vectors and is being refilled")
    return answers


def _vector_retrievers(
    request: SearchRequest,
    route: Route,
    scope: Scope,
    collections: Sequence[Collection],
    limit: int,
    hooks: SearchHooks,
    plans: Sequence[Plan],
) -> Iterator[VectorRetriever]:
    config = settings.EAGLE.router
    # Whoever needs pictures would rather wait for their model to load than go without.
    needs_pictures = route.mode != "auto" or request.image or "text" not in route.selected
    patience = config.picture_timeout if needs_pictures else config.retriever_timeout
    for collection in collections:
        if collection.modality not in route.selected:
            continue
        if request.query and collection.modality == Modality.TEXT:
            yield DenseRetriever(
                hooks, collection, scope, limit=limit, timeout=config.retriever_timeout
            )
        if request.query and collection.modality == Modality.VISUAL:
            yield VisualRetriever(collection, scope, limit=limit, timeout=patience)
        if request.image and collection.modality == Modality.VISUAL:
            yield LookalikeRetriever(
                request.image, collection, scope, limit=limit, timeout=patience
            )
    for plan in plans:
        if plan.collection.modality == Modality.VISUAL:
            yield SpecialisedRetriever(plan, hooks, request.image, scope, timeout=patience)
        elif request.query:
            yield SpecialisedRetriever(plan, hooks, None, scope, timeout=config.retriever_timeout)


def _run(retriever: KeywordRetriever | VectorRetriever, query: str) -> Candidates:
    name, started = type(retriever).__name__, time.monotonic()
    with telemetry.tracer.start_as_current_span(name):
        found = retriever.find(query)
    seconds = round(time.monotonic() - started, 4)
    telemetry.ai_event("retrieve", retriever=name, candidates=len(found), seconds=seconds)
    return Candidates(retriever.component, found, seconds)


def _run_in_thread(retriever: VectorRetriever, query: str) -> Candidates:
    try:
        return _run(retriever, query)
    finally:
        close_old_connections()


def _wait(retriever: VectorRetriever, future: Future[Candidates]) -> Candidates:
    try:
        # A moment longer than the retriever has, so that it can say which part it waited for.
        return future.result(retriever.time_left() + 0.1)
    except TimeoutError:
        future.cancel()
        model = f"the {retriever.collection.modality} model"
        raise EagleError(f"Milvus or {model} did not answer in time") from None
