"""Turns a result into the passages and figures that the built-in parsers give."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Literal

from ingest.knowhere.result import Chunk, Result, Section, open_result
from ingest.parsing import Block, BlockKind, Figure, Passage, chunk
from ingest.parsing.cleaning import clean_line, clean_prose

if TYPE_CHECKING:
    from tokenizers import Tokenizer

Headings = tuple[str, ...]

# The service's name for what comes before the first heading.
PREAMBLE = ("Root",)

_ASSET_KINDS: dict[str, Literal["image", "table"]] = {"image": "image", "table": "table"}
# The service marks where an asset stood with its path, and begins its summary with a serial number.
_ASSET_MARK = re.compile(r"\[(?:images|tables)/[^\n]{1,300}?\.\w{2,5}\]")
_SERIAL = re.compile(r"\A\s*(?:image|table)-\d+\b")


def passages(zip_path: Path) -> Iterator[Passage]:
    """Give the chunks in order. A long one is cut into several passages, which share its key."""
    with open_result(zip_path) as result:
        for item, headings in _placed(result):
            for piece in chunk(_blocks(item, result), tokenizer=_estimator()):
                yield replace(
                    piece,
                    kind=_ASSET_KINDS.get(item.type, "text"),
                    headings=headings,
                    pages=item.pages,
                    summary=_tidy(item.metadata.summary),
                    keywords=tuple(
                        dict.fromkeys(filter(None, map(clean_line, item.metadata.keywords)))
                    ),
                    key=item.chunk_id,
                    links=item.links,
                )


def figures(zip_path: Path) -> Iterator[Figure]:
    """Give the pictures. A table that came as HTML is a passage, and no picture."""
    with open_result(zip_path) as result:
        for item, headings in _placed(result):
            kind = _ASSET_KINDS.get(item.type)
            if kind and not _is_html(item) and (image := result.read(item.asset)):
                yield Figure(
                    image=image,
                    kind=kind,
                    page=min(item.pages, default=None),
                    box=None,
                    headings=headings,
                    caption=_description(item),
                )


def section_summaries(zip_path: Path) -> dict[Headings, str]:
    """Give each section's summary, in the document's order."""

    def walk(sections: list[Section], above: Headings) -> Iterator[tuple[Headings, str]]:
        for section in sections:
            headings = (*above, _title(section.title))
            if headings != PREAMBLE:
                yield headings, clean_line(section.summary)
            yield from walk(section.children, headings)

    with open_result(zip_path) as result:
        return dict(walk(result.navigation().sections, ()))


def top_summary(zip_path: Path) -> str:
    """Give the summary of the whole document, which older versions repeat on their chunks."""
    with open_result(zip_path) as result:
        summaries = (item.metadata.document_top_summary for item in result.chunks())
        return clean_prose(result.navigation().top_summary or next(filter(None, summaries), ""))


def _placed(result: Result) -> Iterator[tuple[Chunk, Headings]]:
    """An asset is in the section that refers to it, else in its own, else in the one before."""
    items = result.chunks()
    texts = (item for item in reversed(items) if item.type not in _ASSET_KINDS)
    referrers = {target: text.path for text in texts for target in text.links}
    latest = ""
    for item in items:
        if item.type in _ASSET_KINDS:
            # A spreadsheet's tables name their sheets. Other assets' paths are those in the zip.
            own = item.path if not item.path.startswith(("images/", "tables/")) else ""
            path = referrers.get(item.chunk_id, own or latest)
        else:
            path = latest = item.path
        yield item, _headings(path, result.file_name)


def _headings(path: str, file_name: str) -> Headings:
    """A path is the file's name, perhaps rewritten and after a folder, then the headings."""
    parts = path.split("/")
    suffix = PurePosixPath(file_name).suffix.lower()
    named = (index for index, part in enumerate(parts[:2]) if part.lower().endswith(suffix))
    headings = tuple(filter(None, map(_title, parts[next(named, 0) + 1 :])))
    return () if headings == PREAMBLE else headings


def _title(segment: str) -> str:
    """The service writes a heading's own slash as a division sign."""
    return clean_line(segment.replace("\N{DIVISION SLASH}", "/"))


def _blocks(item: Chunk, result: Result) -> Iterator[Block]:
    from ingest.parsing.readers.html import html_blocks

    if item.type == "image":
        yield Block(BlockKind.PARAGRAPH, _description(item))
        return
    stored = result.read(item.asset) if item.type == "table" and _is_html(item) else b""
    content = stored.decode(errors="replace") or _ASSET_MARK.sub("", item.content)
    if item.type == "table" and "<table" in content.lower():
        yield from html_blocks(content)
    else:
        yield Block(BlockKind.PARAGRAPH, content.strip() or _description(item))


def _is_html(item: Chunk) -> bool:
    return item.asset.lower().endswith((".html", ".htm"))


def _description(item: Chunk) -> str:
    return _tidy(item.metadata.summary) or _tidy(item.content)


def _tidy(text: str) -> str:
    return clean_prose(_SERIAL.sub("", _ASSET_MARK.sub("", text)))


@cache
def _estimator() -> Tokenizer:
    """Counts tokens on the high side, so that a passage fits whichever model embeds it."""
    from tokenizers import Regex, Tokenizer, models, pre_tokenizers

    tokenizer = Tokenizer(models.WordLevel({"?": 0}, unk_token="?"))
    token = Regex(r"[A-Za-z]{1,6}|\S")
    tokenizer.pre_tokenizer = pre_tokenizers.Split(token, "removed", invert=True)
    return tokenizer
