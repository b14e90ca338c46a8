"""Each finds ids and scores, best first. What is shown is read back from SQL."""

import time
from abc import ABC, abstractmethod
from collections.abc import Mapping

from retrieval import encoders, vision
from retrieval.encoders import Vectors
from retrieval.errors import PermanentError, Refused
from retrieval.keywords import bm25
from retrieval.milvus.index import QUERY_LIMIT, VectorIndex
from retrieval.models import Collection
from retrieval.plugins.searching import SearchHooks
from retrieval.scope import Scope

# How many times more candidates than are needed to ask for, in turn.
LOOK_AHEAD = (4, 40)


class KeywordRetriever:
    component = "keyword"

    def __init__(self, scope: Scope, *, limit: int) -> None:
        self.scope = scope
        self.limit = limit

    def find(self, query: str) -> dict[int, float]:
        return bm25.best_chunks(query, self.scope, limit=self.limit)


class VectorRetriever(ABC):
    component: str

    def __init__(self, collection: Collection, scope: Scope, *, limit: int, timeout: float) -> None:
        self.collection = collection
        self.scope = scope
        self.limit = limit
        self.deadline = time.monotonic() + timeout

    @abstractmethod
    def embed(self, query: str) -> Vectors: ...

    def time_left(self) -> float:
        return max(self.deadline - time.monotonic(), 0.01)

    def find(self, query: str) -> dict[int, float]:
        return self._nearest(self.embed(query))

    def _nearest(self, vector: Vectors) -> dict[int, float]:
        """The `limit` nearest in scope.

        Milvus is slow to read thousands of ids, and a scope that large usually holds enough of
        the nearest of all. Those are the same answer, so they are tried first.
        """
        index, scope = VectorIndex(self.collection), self.scope
        for factor in LOOK_AHEAD if scope.names_many else ():
            depth = min(self.limit * factor, QUERY_LIMIT)
            near = index.search(vector, scope.surroundings(), limit=depth, timeout=self.time_left())
            inside = self._in_scope(near)
            if len(inside) >= self.limit or len(near) < depth:
                return {id_: near[id_] for id_ in inside[: self.limit]}
        return index.search(vector, scope, limit=self.limit, timeout=self.time_left())

    def _in_scope(self, ids: Mapping[int, float]) -> list[int]:
        entries = self.collection.entries.filter(id__in=ids).values_list("id", "document_id")
        inside = {id_ for id_, document_id in entries if self.scope.admits(document_id)}
        return [id_ for id_ in ids if id_ in inside]


class DenseRetriever(VectorRetriever):
    component = "dense"

    def __init__(
        self,
        hooks: SearchHooks,
        collection: Collection,
        scope: Scope,
        *,
        limit: int,
        timeout: float,
    ) -> None:
        super().__init__(collection, scope, limit=limit, timeout=timeout)
        self.hooks = hooks

    def find(self, query: str) -> dict[int, float]:
        name, model = self.collection.name, self.collection.model
        scores = super().find(self.hooks.expand(query, model).dense_query)
        return self.hooks.rerank_plan(scores, {}, query=query, collection=name, encoder=model)

    def embed(self, query: str) -> Vectors:
        return encoders.embed_query(query, model=self.collection.model, timeout=self.time_left())


class VisualRetriever(VectorRetriever):
    """Finds the pictures that a text describes."""

    component = "visual"

    def embed(self, query: str) -> Vectors:
        return vision.embed_query(query, model=self.collection.model, timeout=self.time_left())


class LookalikeRetriever(VectorRetriever):
    """Finds the pictures that are like a given one."""

    component = "visual"

    def __init__(
        self, image: bytes, collection: Collection, scope: Scope, *, limit: int, timeout: float
    ) -> None:
        super().__init__(collection, scope, limit=limit, timeout=timeout)
        self.image = image

    def embed(self, query: str) -> Vectors:
        model = self.collection.model
        try:
            vectors = vision.embed_images([self.image], model=model, timeout=self.time_left())
        except PermanentError as error:
            if error.code != "vision_input_refused":
                raise
            raise Refused("image_unreadable", str(error), "Attach another picture.") from error
        return vectors.ravel()
