"""Files within a file."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from ingest.parsing.dispatch import read_blocks
from ingest.parsing.errors import UnreadableFile
from ingest.parsing.model import Block, BlockKind
from ingest.parsing.source import Source

MAX_NAME_CHARS = 100


def attachments(
    files: Iterable[tuple[str, bytes]], outer: Source, *, level: int
) -> Iterator[Block]:
    """Read each file under its name, as a heading of that level."""
    for number, (name, data) in enumerate(files, 1):
        yield Block(BlockKind.HEADING, name, level=level)
        yield from nested(enclosed_blocks(name, data, outer.part(f"attachment-{number}")), level)


def nested(blocks: Iterable[Block], level: int) -> Iterator[Block]:
    return (replace(block, level=block.level and block.level + level) for block in blocks)


def enclosed(outer: Source) -> Source:
    if outer.depth >= outer.limits.max_nesting:
        raise UnreadableFile(
            "nested_too_deeply",
            f"Attachments are nested more than {outer.limits.max_nesting} deep.",
            "Save the inner ones, and upload those.",
        )
    return replace(outer, depth=outer.depth + 1)


def enclosed_blocks(name: str, data: bytes, outer: Source) -> Iterator[Block]:
    """Its pages and boxes are not those of the outer file, so they are dropped."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "attachment")
        path.write_bytes(data)
        source = replace(enclosed(outer), path=path, name=name)
        try:
            yield from (replace(block, page=None, box=None) for block in read_blocks(source))
        except UnreadableFile as error:
            if error.code == "nested_too_deeply":
                raise
            label = f"Attachment {name[:MAX_NAME_CHARS]!r}"
            # An archive or a program is no reason to refuse what holds it.
            if error.code == "unsupported_format":
                outer.note(f"{label} was not read. {error.reason}")
            elif error.code != "empty_file":
                reason = f"{label}: {error.reason}"
                raise UnreadableFile(error.code, reason, error.remedy) from error
