"""PowerPoint, with each slide as a page. anydoc would not tell where one ends."""

from base64 import b64decode
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import chain
from typing import Any

import office_oxide

from ingest.parsing.detection import Format
from ingest.parsing.errors import corrupt, encrypted
from ingest.parsing.model import Block, BlockKind
from ingest.parsing.readers.embedded import Pictures, figure
from ingest.parsing.readers.flattening import MergedCell, as_list_item, plain_text, unmerged
from ingest.parsing.readers.package import Package
from ingest.parsing.readers.raised import marked, runs_of
from ingest.parsing.source import Source
from ingest.parsing.tables import table_blocks

Element = dict[str, Any]


def read(source: Source) -> Iterator[Block]:
    pictures = Pictures(source)
    with closing(Package(source)) as package:
        for number, slide in enumerate(_slides(package), 1):
            elements = (slide.get("elements") or []) + (slide.get("speaker_notes") or [])
            for block in pictures.sift(chain(_blocks(elements), _figures(elements, package))):
                yield replace(block, page=number)


def _slides(package: Package) -> list[Element]:
    is_old = package.format is Format.PPT
    try:
        deck = office_oxide.Document.from_bytes(package.without_bulk(), "ppt" if is_old else "pptx")
        return list(deck.to_ir()["sections"])
    except office_oxide.OfficeOxideError as error:
        refusal = encrypted if "encrypt" in str(error).lower() else corrupt
        raise refusal("presentation") from error


def _blocks(elements: Iterable[Element]) -> Iterator[Block]:
    for element in elements:
        match element["type"]:
            case "heading":
                yield Block(BlockKind.HEADING, _text(element), level=element["level"])
            case "paragraph":
                if text := _text(element):
                    yield Block(BlockKind.PARAGRAPH, text)
            case "list":
                yield from _list(element)
            case "table":
                yield from table_blocks(unmerged(map(_cells, element["rows"])))
            case "text_box":
                yield from _blocks(element["content"])


def _figures(elements: Iterable[Element], package: Package) -> Iterator[Block]:
    for element in elements:
        if element["type"] == "text_box":
            yield from _figures(element["content"], package)
        elif element["type"] == "image" and element.get("data"):
            yield figure(b64decode(element["data"]), element.get("alt_text") or "", package.picture)


def _text(element: Element) -> str:
    return marked(runs_of(element))


def _list(element: Element) -> Iterator[Block]:
    for number, item in enumerate(element["items"], element.get("start_number") or 1):
        marker = f"{number}." if element.get("ordered") else "-"
        yield from as_list_item(marker, _blocks(item["content"]))
        if item.get("nested"):
            yield from _list(item["nested"])


def _cells(row: Element) -> Iterator[MergedCell]:
    for cell in row["cells"]:
        yield MergedCell(plain_text(_blocks(cell["content"])), cell["row_span"], cell["col_span"])
