"""A passage in the making."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

from ingest.parsing.chunking.cutting import Size
from ingest.parsing.cleaning import printable
from ingest.parsing.model import Block, BlockKind, Passage

SEPARATOR = Size(tokens=1, chars=2)
MAIN_SHARE = 0.75


@dataclass(frozen=True, slots=True)
class Piece:
    """A block, or as much of one as goes into one passage."""

    block: Block
    text: str
    size: Size


class Draft:
    def __init__(self, pieces: Iterable[Piece] = ()) -> None:
        self.pieces: list[Piece] = []
        self.size = Size()
        self.extend(pieces)

    def __bool__(self) -> bool:
        return bool(self.pieces)

    def extend(self, pieces: Iterable[Piece]) -> None:
        for piece in pieces:
            self.pieces.append(piece)
            self.size += piece.size + SEPARATOR

    @property
    def pages(self) -> tuple[int, ...]:
        return tuple(dict.fromkeys(p.block.page for p in self.pieces if p.block.page is not None))

    def split_off_lead(self, *, with_paragraph: bool) -> tuple["Draft", "Draft"]:
        """Part the closing headings (and paragraph), which belong with what comes next."""
        kinds = [piece.block.kind for piece in self.pieces]
        if with_paragraph and kinds[-1:] == [BlockKind.PARAGRAPH]:
            kinds.pop()
        while kinds[-1:] == [BlockKind.HEADING]:
            kinds.pop()
        return Draft(self.pieces[: len(kinds)]), Draft(self.pieces[len(kinds) :])

    def to_passage(self) -> Passage:
        blocks = [piece.block for piece in self.pieces]
        return Passage(
            kind="table" if any(block.kind is BlockKind.TABLE for block in blocks) else "text",
            content=self._content(),
            headings=tuple(map(printable, self._main_section())),
            pages=self.pages,
            boxes=tuple(dict.fromkeys(block.box for block in blocks if block.box)),
        )

    def _content(self) -> str:
        parts = [self.pieces[0].text]
        for before, piece in pairwise(self.pieces):
            in_list = before.block.kind is piece.block.kind is BlockKind.LIST_ITEM
            parts += ["\n" if in_list else "\n\n", piece.text]
        return "".join(parts)

    def _main_section(self) -> tuple[str, ...]:
        tokens: Counter[tuple[str, ...]] = Counter()
        for piece in self.pieces:
            is_body = piece.block.kind is not BlockKind.HEADING
            tokens[piece.block.headings] += piece.size.tokens * is_body
        path = tokens.most_common(1)[0][0]
        # One of several short sections does not name them all; the section around them does.
        while path and any(
            piece.block.kind is BlockKind.HEADING and piece.block.headings == path
            for piece in self.pieces
        ):
            inside = sum(count for other, count in tokens.items() if other[: len(path)] == path)
            if inside >= MAIN_SHARE * tokens.total():
                break
            path = path[:-1]
        return path
