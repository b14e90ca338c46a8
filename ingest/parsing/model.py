"""The document model that every reader produces, and the passages that are made of it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal, Self

Row = tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Box:
    """A region in fractions of its page as displayed, from the top left. Pages count from 1."""

    page: int
    x0: float
    y0: float
    x1: float
    y1: float

    @property
    def area(self) -> float:
        return (self.x1 - self.x0) * (self.y1 - self.y0)

    @classmethod
    def clipped(cls, page: int, edges: Iterable[float]) -> Self:
        return cls(page, *(round(min(max(float(edge), 0.0), 1.0), 4) for edge in edges))


class BlockKind(StrEnum):
    HEADING = "heading"
    PARAGRAPH = "paragraph"
    LIST_ITEM = "list_item"
    CODE = "code"
    TABLE = "table"
    FIGURE = "figure"
    """Marks where `figures` finds a picture. Its text is a caption found nowhere else."""


@dataclass(frozen=True, slots=True)
class Block:
    """One element of a document. A long table is several blocks that share a header."""

    kind: BlockKind
    text: str = ""
    header: Row = ()
    rows: tuple[Row, ...] = ()
    level: int = 0
    """A heading's rank: it closes every open section of the same or a greater level."""
    headings: tuple[str, ...] = ()
    """The open sections, outermost first. A heading's path ends with itself."""
    page: int | None = None
    box: Box | None = None
    load_image: Callable[[], bytes] | None = field(default=None, compare=False, repr=False)
    """Gives a figure, or a table of a PDF, as a picture, until the next block is asked for."""


@dataclass(frozen=True, slots=True)
class Passage:
    """What is indexed, found and shown as one search result."""

    kind: Literal["text", "table", "image"]
    content: str
    headings: tuple[str, ...]
    pages: tuple[int, ...]
    boxes: tuple[Box, ...]
    summary: str = ""
    keywords: tuple[str, ...] = ()
    key: str = ""
    """The id that an outside parser gave it."""
    links: tuple[str, ...] = ()
    """The keys of the tables and figures that it refers to."""


@dataclass(frozen=True, slots=True)
class Figure:
    """A picture, chart or table within a document, and where it stands."""

    image: bytes = field(repr=False)
    kind: Literal["image", "table"]
    page: int | None
    box: Box | None
    headings: tuple[str, ...]
    caption: str


@dataclass(frozen=True, slots=True)
class Picture:
    jpeg: bytes = field(repr=False)
    width: int
    height: int
    is_blank: bool = False
    """Whether it is all of one colour."""


@dataclass(frozen=True, slots=True)
class TextLayer:
    """How much is typed on the pages of a PDF that were looked at."""

    pages: int
    text_pages: int
    mean_chars: float
