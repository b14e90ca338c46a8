"""Streams an Excel workbook of any length, a row at a time."""

import errno
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

from openpyxl.reader.excel import ExcelReader
from openpyxl.utils import range_boundaries

from ingest.parsing.errors import corrupt
from ingest.parsing.model import Block, BlockKind
from ingest.parsing.readers.cell_display import display
from ingest.parsing.readers.repairs import repaired
from ingest.parsing.source import MIB
from ingest.parsing.tables import sheet_blocks

_MERGE = re.compile(rb'<(?:\w+:)?mergeCell\s+ref="([A-Z]+\d+:[A-Z]+\d+)"')
_PIECE_ENDS = (b"</row>", b"</si>", b">")

Merges = dict[int, dict[int, int]]
"""By first row, then by column from 0, the last row of each cell that is merged downwards."""


def streamed_blocks(path: Path) -> Iterator[Block]:
    with TemporaryFile() as file:
        try:
            merges = _copy_repaired(path, file)
            reader = ExcelReader(file, read_only=True, data_only=True, keep_links=False)
            reader.read()
            parts = {sheet.name: link.target for sheet, link in reader.parser.find_sheets()}
            for sheet in reader.wb.worksheets:
                if sheet.sheet_state == "visible":
                    yield Block(BlockKind.HEADING, sheet.title, level=2)
                    yield from sheet_blocks(_rows(sheet, merges[parts[sheet.title]]))
        except MemoryError:
            raise
        except Exception as error:  # openpyxl has no one error for damage
            if isinstance(error, OSError) and error.errno == errno.ENOSPC:
                raise
            raise corrupt("workbook") from error


def _copy_repaired(path: Path, copy: IO[bytes]) -> dict[str, Merges]:
    """Also give each part's merges, which are listed after the rows that they bear on."""
    merges: dict[str, Merges] = {}
    with (
        zipfile.ZipFile(path) as source,
        zipfile.ZipFile(copy, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as target,
    ):
        for name in dict.fromkeys(source.namelist()):
            found = merges[name] = {}
            with source.open(name) as old, target.open(name, "w", force_zip64=True) as new:
                for piece in _pieces(old) if name.endswith((".xml", ".rels")) else ():
                    new.write(repaired(name, piece))
                    for reference in _MERGE.findall(piece):
                        column, first_row, _, last_row = range_boundaries(reference.decode())
                        found.setdefault(first_row, {})[column - 1] = last_row
    return merges


def _pieces(xml: IO[bytes]) -> Iterator[bytes]:
    """Cut where no repair is cut through: after a row or a shared string, else after a tag."""
    rest = b""
    while more := xml.read(MIB):
        data = rest + more
        ends = (data.rindex(tag) + len(tag) for tag in _PIECE_ENDS if tag in more)
        end = next(ends, len(data))
        yield data[:end]
        rest = data[end:]
    yield rest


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
