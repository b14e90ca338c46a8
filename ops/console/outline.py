"""A document's table of contents, read back from its chunks."""

from dataclasses import dataclass

from django.db.models import Min

from retrieval.models import Document

MAX_SECTIONS = 500


@dataclass(frozen=True)
class Section:
    title: str
    depth: int
    position: int


def outline_of(document: Document) -> list[Section]:
    starts = document.chunks.values_list("headings").annotate(start=Min("position"))
    sections: dict[tuple[str, ...], Section] = {}
    for headings, position in starts.order_by("start")[:MAX_SECTIONS]:
        # A heading with no text of its own appears only in the paths below it.
        for depth, title in enumerate(headings):
            sections.setdefault(tuple(headings[: depth + 1]), Section(title, depth, position))
    return list(sections.values())
