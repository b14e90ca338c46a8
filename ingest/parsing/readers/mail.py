"""What the two e-mail formats share: the envelope, and attachments."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain

from ingest.parsing.model import Block, BlockKind
from ingest.parsing.readers import enclosures
from ingest.parsing.readers.embedded import Pictures, figure
from ingest.parsing.source import Source

_SUBJECT_LEVEL = 1


def envelope(subject: str, fields: Mapping[str, object]) -> Iterator[Block]:
    yield Block(BlockKind.HEADING, subject, level=_SUBJECT_LEVEL)
    if lines := [f"{name}: {value}" for name, value in fields.items() if value]:
        yield Block(BlockKind.PARAGRAPH, "\n".join(lines))


def body(blocks: Iterable[Block], pictures: Iterable[bytes], message: Source) -> Iterator[Block]:
    figures = (figure(picture, "") for picture in pictures)
    return below_subject(Pictures(message).sift(chain(blocks, figures)))


def below_subject(blocks: Iterator[Block]) -> Iterator[Block]:
    return enclosures.nested(blocks, _SUBJECT_LEVEL)


def attachments(files: Iterable[tuple[str, bytes]], message: Source) -> Iterator[Block]:
    return enclosures.attachments(files, message, level=_SUBJECT_LEVEL + 1)
