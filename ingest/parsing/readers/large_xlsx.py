"""Streams an Excel workbook of any length, a row at a time."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from openpyxl.reader.excel import ExcelReader
from openpyxl.utils import range_boundaries

from ingest.parsing.errors import corrupt
from ingest.parsing.model import Block, BlockKind
from ingest.parsing.readers.cell_display import display
from ingest.parsing.source import MIB
from ingest.parsing.tables import sheet_blocks

_MERGE = re.compile(rb'<(?:\w+:)?mergeCell\s+ref="([A-Z]+\d+:[A-Z]+\d+)"')
_LONGEST_MERGE_TAG = 64

Merges = dict[int, dict[int, int]]
"""By first row, then by column from 0, the last row of each cell that is merged downwards."""


def streamed_blocks(path: Path) -> Iterator[Block]:
    with path.open("rb") as file:
        try:
            reader = ExcelReader(file, read_only=True, data_only=True, keep_links=False)
            reader.read()
            parts = {sheet.name: link.target for sheet, link in reader.parser.find_sheets()}
            for sheet in reader.wb.worksheets:
                if sheet.sheet_state == "visible":
                    with reader.archive.open(parts[sheet.title]) as xml:
                        merges = _merges(xml)
                    yield Block(BlockKind.HEADING, sheet.title, level=2)
                    yield from sheet_blocks(_rows(sheet, merges))
        except MemoryError:
            raise
        except Exception as error:  # openpyxl has no one error for damage
            raise corrupt("workbook") from error


def _merges(xml: IO[bytes]) -> Merges:
    """Merges are listed after the rows, so they take a quick pass of their own."""
    merges: Merges = {}
    data = b""
    while more := xml.read(MIB):
        data = data[-_LONGEST_MERGE_TAG:] + more
        for reference in _MERGE.findall(data):
            column, first_row, _, last_row = range_boundaries(reference.decode())
            merges.setdefault(first_row, {})[column - 1] = last_row
    return merges


def _rows(sheet: Any, merges: Merges) -> Iterator[list[str]]:
    # The recorded dimensions are often wrong, and openpyxl would stop at them.
    sheet.reset_dimensions()
    labels: dict[int, tuple[str, int]] = {}
    for number, cells in enumerate(sheet.iter_rows(), 1):
        row = [display(cell.value, cell.number_format) for cell in cells]
        for column, last_row in merges.get(number, {}).items():
            if column < len(row):
                labels[column] = row[column], last_row
        for column, (label, last_row) in labels.items():
            if number <= last_row and any(row):
                row += [""] * (column + 1 - len(row))
                row[column] = label
        yield row
