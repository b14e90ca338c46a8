"""Writes a block as the text that a passage shows."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from ingest.parsing.cleaning import clean_line, clean_prose, printable
from ingest.parsing.model import Block, BlockKind, Row

MAX_RECORD_LABEL_CHARS = 80


@dataclass(frozen=True, slots=True)
class Rendering:
    """A body that may be cut, and what goes before and after each piece of it."""

    body: str
    prefix: str = ""
    suffix: str = ""


def render(block: Block) -> Rendering:
    if block.kind is BlockKind.TABLE:
        return _table(block)
    if block.kind is BlockKind.CODE:
        code = printable(block.text).rstrip().lstrip("\n")
        fence = "~~~~" if re.search(r"^\s{0,3}```", code, re.MULTILINE) else "```"
        return Rendering(code, f"{fence}\n", f"\n{fence}")
    return Rendering(clean_prose(block.text))


def render_unframed(block: Block) -> Rendering:
    """For a block whose frame would crowd out its body, as the header of a wide table does.

    Such a table is written as records, so that each value still stands by its column's name.
    """
    if block.kind is not BlockKind.TABLE:
        return Rendering(render(block).body)
    header, *rows = _cells(block)
    labels = [f"{label[:MAX_RECORD_LABEL_CHARS]}: " if label else "" for label in header]
    unseen = [
        label
        for column, label in enumerate(header)
        if len(label) > MAX_RECORD_LABEL_CHARS or not any(row[column] for row in rows)
    ]
    records = (
        "; ".join(label + cell for label, cell in zip(labels, row, strict=True) if cell)
        for row in rows
    )
    return Rendering("\n".join(filter(None, ["; ".join(unseen), *records])))


def _table(block: Block) -> Rendering:
    header, *rows = _cells(block)
    body = "\n".join(_line(row) for row in rows if any(row))
    if not any(header):
        return Rendering(body)
    if not body:
        return Rendering(_line(header))
    return Rendering(body, prefix=f"{_line(header)}\n{_line('-' * len(header))}\n")


def _cells(block: Block) -> Sequence[Row]:
    """The header and then the rows: cleaned, of equal length, and without the empty columns."""
    rows = ([cell and clean_line(cell) for cell in row] for row in (block.header, *block.rows))
    columns = filter(any, zip_longest(*rows, fillvalue=""))
    return list(zip(*columns, strict=True)) or [()]


def _line(cells: Iterable[str]) -> str:
    return "|" + "|".join(cell.replace("|", r"\|") for cell in cells) + "|"
