"""Reads hits back from SQL, which has the last word on what exists and what is in scope."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import TypeVar
from uuid import UUID

from retrieval.models import Chunk, Entry, Image, Section, Tag
from retrieval.scope import Scope
from retrieval.search.results import Hit

Row = TypeVar("Row", bound=Entry)

# Of each kind, for one hit.
MAX_LINKED = 10


def read_back(model: type[Row], ids: Iterable[int], scope: Scope, *, count: int) -> list[Row]:
    """The first `count` that are in scope; what an index holds of a deleted document is not."""
    ids = iter(ids)
    found: list[Row] = []
    while len(found) < count and (batch := list(islice(ids, count))):
        rows = model._default_manager.select_related("document").in_bulk(batch)
        found += (row for row in map(rows.get, batch) if row and scope.includes(row.document))
    kbs = {kb.id: kb for kb in scope.kbs}
    for row in found:
        row.document.kb = kbs[row.document.kb_id]
    return found[:count]


def hits_of(chunks: Sequence[Chunk]) -> list[Hit]:
    """Each chunk with what stands around it, in at most four queries."""
    tags, sections = _tags(chunks), _sections(chunks)
    targets, figures = _link_targets(chunks), _figures(chunks)
    return [
        Hit(
            chunk,
            tags=tags[chunk.document_id],
            section=sections.get(chunk.section_id),
            linked=[targets[link] for link in _links(chunk) if link in targets],
            figures=figures[chunk.id][:MAX_LINKED],
        )
        for chunk in chunks
    ]


def _tags(chunks: Sequence[Chunk]) -> dict[UUID, list[str]]:
    rows = Tag.objects.filter(document__in={chunk.document_id for chunk in chunks}, by_user=True)
    tags = defaultdict(list)
    for document_id, name in sorted(rows.values_list("document_id", "name")):
        tags[document_id].append(name)
    return tags


def _sections(chunks: Sequence[Chunk]) -> dict[str, Section]:
    documents = {chunk.section_id: chunk.document for chunk in chunks if chunk.headings}
    sections: dict[str, Section] = {}
    for section in Section.objects.filter(section_id__in=documents) if documents else ():
        section.document = documents[section.section_id]
        sections.setdefault(section.section_id, section)
    return sections


def _links(chunk: Chunk) -> Iterator[tuple[UUID, str]]:
    return ((chunk.document_id, key) for key in chunk.links[:MAX_LINKED] if key)


def _link_targets(chunks: Sequence[Chunk]) -> dict[tuple[UUID, str], Chunk]:
    if not (links := {link for chunk in chunks for link in _links(chunk)}):
        return {}
    document_ids, keys = map(set, zip(*links, strict=True))
    rows = Chunk.objects.filter(document__in=document_ids, source_key__in=keys)
    # Where a table was cut into several chunks, its first one stands for it.
    rows = rows.select_related("document__kb").order_by("-position")
    return {(row.document_id, row.source_key): row for row in rows}


def _figures(chunks: Sequence[Chunk]) -> dict[int | None, list[Image]]:
    documents = {chunk.id: chunk.document for chunk in chunks if chunk.document.image_count}
    figures: dict[int | None, list[Image]] = defaultdict(list)
    if documents:
        rows = Image.objects.filter(chunk__in=documents).select_related("document__kb")
        for figure in rows.order_by("number"):
            figures[figure.chunk_id].append(figure)
    return figures
