"""Gives each block its place among the headings."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from ingest.parsing.cleaning import clean_line
from ingest.parsing.model import Block, BlockKind

# A path is embedded with every passage below it, so a runaway heading is cut short there.
MAX_TITLE_CHARS = 150


def with_heading_paths(blocks: Iterable[Block]) -> Iterator[Block]:
    sections: dict[int, str] = {}
    for block in blocks:
        if block.kind is BlockKind.HEADING:
            title = clean_line(block.text)[:MAX_TITLE_CHARS]
            if not title:
                continue
            sections = {level: text for level, text in sections.items() if level < block.level}
            sections[block.level] = title
        yield replace(block, headings=tuple(sections.values()))
