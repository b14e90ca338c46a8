"""The documents that one search may return."""

from collections.abc import Collection
from uuid import UUID

from retrieval.models import Document, KnowledgeBase
from retrieval.models.documents import DocumentQuerySet


class Scope:
    def __init__(self, kb_name: str | None, document_ids: Collection[UUID] | None) -> None:
        kbs = KnowledgeBase.objects
        self.kbs = [kbs.named(kb_name)] if kb_name else list(kbs.live())
        self.kb_ids = [kb.id for kb in self.kbs]
        self.document_ids = document_ids or None
        # The indexes leave these out themselves, or they would take the places of real hits.
        self.withdrawn_ids: list[UUID] = list(self.withdrawn().values_list("id", flat=True))

    def includes(self, document: Document) -> bool:
        return (
            document.is_searchable
            and document.kb_id in self.kb_ids
            and (not self.document_ids or document.id in self.document_ids)
        )

    def documents(self) -> DocumentQuerySet:
        return self._candidates().searchable()

    def withdrawn(self) -> DocumentQuerySet:
        return self._candidates().withdrawn()

    def _candidates(self) -> DocumentQuerySet:
        documents = Document.objects.filter(kb__in=self.kb_ids)
        return documents.filter(id__in=self.document_ids) if self.document_ids else documents
