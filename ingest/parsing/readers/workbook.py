"""Spreadsheets. anydoc knows every number format, but holds the whole workbook in memory."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from io import BytesIO

from ingest.parsing.detection import Format, detect_format
from ingest.parsing.errors import corrupt
from ingest.parsing.model import Block
from ingest.parsing.readers.office import workbook_blocks
from ingest.parsing.source import MIB, Source

MAX_IN_MEMORY_XML_BYTES = 8 * MIB

_HIDDEN = re.compile(rb'(<(?:\w+:)?(?:row|col)\s[^>]*?)\bhidden="(?:1|true)"')


def read(source: Source) -> Iterator[Block]:
    if detect_format(source.path, source.name) is not Format.XLSX:
        return workbook_blocks(source.path.read_bytes())
    with zipfile.ZipFile(source.path) as archive:
        parts = [part for part in archive.infolist() if _holds_cells(part.filename)]
        if sum(part.file_size for part in parts) <= MAX_IN_MEMORY_XML_BYTES:
            return workbook_blocks(_unfiltered(archive))
    from ingest.parsing.readers.large_xlsx import streamed_blocks

    return streamed_blocks(source.path)


def _holds_cells(name: str) -> bool:
    return name.startswith(("xl/worksheets/", "xl/sharedStrings")) and name.endswith(".xml")


def _unfiltered(archive: zipfile.ZipFile) -> bytes:
    """Copy the workbook with every row showing, as anydoc skips those that a filter hides."""
    copy = BytesIO()
    try:
        with zipfile.ZipFile(copy, "w") as target:
            for name in dict.fromkeys(archive.namelist()):
                if not name.startswith(("xl/media/", "xl/pivotCache/", "xl/model/")):
                    data = archive.read(name)
                    target.writestr(name, _HIDDEN.sub(rb"\1", data) if _holds_cells(name) else data)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise corrupt("workbook") from error
    return copy.getvalue()
