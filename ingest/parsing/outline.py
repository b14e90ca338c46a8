"""Gives each block its place among the headings."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from ingest.parsing.cleaning import clean_line
from ingest.parsing.model import Block, BlockKind

# A path is embedded with every passage below it, so a runaway heading is cut short there.
MAX_TITLE_CHARS = 150
UNNUMBERED_REACH_PAGES = 2

_NUMBERED = re.compile(
    r"\d{1,2}\b|第.{1,4}[章节部篇条]|[一二三四五六七八九十]+、"
    r"|(?:annex|appendix|article|chapter|item|note|part|section) (?:\d|[IVX]+\b|[A-Z]\b)",
    re.IGNORECASE,
)


def with_heading_paths(blocks: Iterable[Block]) -> Iterator[Block]:
    sections: list[Block] = []
    path: tuple[str, ...] = ()
    for block in blocks:
        if block.kind is BlockKind.HEADING:
            title = clean_line(block.text)[:MAX_TITLE_CHARS]
            if not title:
                continue
            sections = [section for section in sections if _encloses(section, block)]
            sections.append(replace(block, text=title))
            path = tuple(section.text for section in sections)
        yield replace(block, headings=path)


def _encloses(section: Block, heading: Block) -> bool:
    if section.level >= heading.level:
        return False
    if section.page is None or heading.page is None or _NUMBERED.match(section.text):
        return True
    # On pages, rank is guessed from type size, by which a line on the cover would head everything.
    return heading.page - section.page <= UNNUMBERED_REACH_PAGES
