"""Word's old format. anydoc reads it best, but only office-oxide sees what is raised."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import office_oxide

from ingest.parsing.model import Block
from ingest.parsing.readers import office
from ingest.parsing.readers.embedded import Pictures
from ingest.parsing.readers.raised import RaisedNumbers, Run, runs_of
from ingest.parsing.source import Source


def read(source: Source) -> Iterator[Block]:
    data = source.path.read_bytes()
    raised = RaisedNumbers(source, _paragraphs(_tree(data)))
    return Pictures(source).sift(office.blocks_in(data, raised=raised))


def _tree(data: bytes) -> Any:
    # Whether the file is damaged is for anydoc to say.
    with suppress(office_oxide.OfficeOxideError):
        return office_oxide.Document.from_bytes(data, "doc").to_ir()


def _paragraphs(node: Any) -> Iterator[list[Run]]:
    if isinstance(node, dict) and node.get("type") in ("paragraph", "heading"):
        yield runs_of(node)
    elif isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from _paragraphs(child)
