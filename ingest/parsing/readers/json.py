"""JSON and JSON Lines: a paragraph for each record, a line for each value."""

import json
from collections.abc import Iterator
from contextlib import suppress

from ingest.parsing.encoding import open_text, read_text
from ingest.parsing.model import Block
from ingest.parsing.readers import text
from ingest.parsing.source import Source

Json = dict[str, "Json"] | list["Json"] | str | bool | None


def read(source: Source) -> Iterator[Block]:
    if _has_a_record_per_line(source):
        with open_text(source.path) as file:
            for line in file:
                yield from _records(line)
    else:
        source.check_markup_size()
        yield from _records(read_text(source.path))


def _has_a_record_per_line(source: Source) -> bool:
    with open_text(source.path) as file, suppress(ValueError, RecursionError):
        first_line = file.readline(source.limits.max_markup_bytes)
        return bool(file.read(1)) and bool(_load(first_line))
    return False


def _load(document: str) -> Json:
    # Numbers keep their spelling. The hook is Python code, so that other threads get their turn.
    value: Json = json.loads(
        document, parse_int=str, parse_float=str, object_hook=lambda record: record, strict=False
    )
    return value


def _records(document: str) -> Iterator[Block]:
    try:
        lines = list(_lines(_load(document), ""))
    except (ValueError, RecursionError):
        # Comments and trailing commas are common, and do not make the words less worth finding.
        lines = document.splitlines(keepends=True)
    yield from text.paragraphs(lines)


def _lines(value: Json, path: str) -> Iterator[str]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _lines(item, f"{path}.{key}" if path else key)
    elif isinstance(value, list) and any(isinstance(item, dict | list) for item in value):
        for item in value:
            yield from _lines(item, path)
            yield "\n"
    elif scalars := ", ".join(map(_scalar, value if isinstance(value, list) else [value])):
        yield f"{path}: {scalars}\n" if path else f"{scalars}\n"


def _scalar(value: Json) -> str:
    return "" if value is None else value if isinstance(value, str) else json.dumps(value)
