"""The documents that one search may return."""

from collections.abc import Sequence
from copy import copy
from typing import Any, NamedTuple, Self, TypeVar
from uuid import UUID

from django.db.models import Q, QuerySet, Sum
from django.utils.functional import cached_property

from retrieval.models import Document, KnowledgeBase
from retrieval.models.documents import DocumentQuerySet

Rows = TypeVar("Rows", bound=QuerySet[Any])

# Up to this many, a query names the documents; beyond, it repeats how they were picked.
FEW_DOCUMENTS = 2000


class Totals(NamedTuple):
    chunk_count: int
    term_count: int
    image_count: int


class Scope:
    def __init__(self, kbs: Sequence[KnowledgeBase], selection: Q | None = None) -> None:
        """All that is searchable in these KBs, or as much of it as `selection` picks."""
        self.kbs = list(kbs)
        self.document_ids: set[UUID] | None = None
        # The indexes leave these out themselves, or they would take the places of real hits.
        self.withdrawn_ids: set[UUID] = set()
        self._documents = Document.objects.filter(kb__in=self.kb_ids)
        if selection:
            self._documents = self._documents.filter(selection)
            picked = dict(self.documents().values_list("id", "kb_id"))
            holders = set(picked.values())
            self.kbs = [kb for kb in kbs if kb.id in holders]
            self.document_ids = set(picked)
            if len(picked) <= FEW_DOCUMENTS:
                self._documents = Document.objects.filter(id__in=picked)
        else:
            self.withdrawn_ids.update(self._documents.withdrawn().values_list("id", flat=True))

    @property
    def kb_ids(self) -> list[int]:
        return [kb.id for kb in self.kbs]

    @property
    def names_many(self) -> bool:
        """Whether it takes a long list of ids to tell Milvus what is in scope."""
        return len(self.document_ids or self.withdrawn_ids) > FEW_DOCUMENTS

    def surroundings(self) -> Self:
        """Its KBs with nothing left out. What is found there must still pass `admits`."""
        whole = copy(self)
        whole.document_ids, whole.withdrawn_ids = None, set()
        return whole

    def documents(self) -> DocumentQuerySet:
        return self._documents.searchable()

    @cached_property
    def totals(self) -> Totals:
        sums = self.documents().aggregate(*(Sum(field) for field in Totals._fields))
        return Totals(*(sums[f"{field}__sum"] or 0 for field in Totals._fields))

    def narrow(self, rows: Rows) -> Rows:
        """Of rows of these KBs' documents, those in scope."""
        if self.document_ids is not None:
            return rows.filter(document__in=self.documents())
        if self.withdrawn_ids:
            return rows.exclude(document__in=self._documents.withdrawn())
        return rows

    def admits(self, document_id: UUID) -> bool:
        """Whether a document of these KBs was in scope when the search began."""
        if self.document_ids is None:
            return document_id not in self.withdrawn_ids
        return document_id in self.document_ids

    def includes(self, document: Document) -> bool:
        return document.is_searchable and document.kb_id in self.kb_ids and self.admits(document.id)
