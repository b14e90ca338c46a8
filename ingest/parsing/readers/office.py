"""Word, OpenDocument, RTF, EPUB and workbooks of ordinary size, through anydoc."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing

import anydoc

from ingest.parsing.errors import corrupt, encrypted, over_limit
from ingest.parsing.model import Block, BlockKind
from ingest.parsing.readers.embedded import Fetch, Pictures, figure
from ingest.parsing.readers.flattening import STRIKE_MARK, as_list_item, plain_text
from ingest.parsing.readers.package import Package
from ingest.parsing.readers.raised import RaisedNumbers
from ingest.parsing.source import Source
from ingest.parsing.tables import table_blocks

GridReader = Callable[[Iterable[Sequence[str]]], Iterator[Block]]

_ROMAN_DIGITS = (
    *((1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc"), (50, "l")),
    *((40, "xl"), (10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i")),
)


def read(source: Source) -> Iterator[Block]:
    with closing(Package(source)) as package:
        yield from Pictures(source).sift(blocks_in(package.without_bulk(), fetch=package.picture))


def blocks_in(
    data: bytes,
    read_grid: GridReader = table_blocks,
    *,
    fetch: Fetch = bytes,
    raised: RaisedNumbers | None = None,
) -> Iterator[Block]:
    try:
        document = anydoc.to_document(data)
    except anydoc.EncryptedError as error:
        raise encrypted("document") from error
    except anydoc.ResourceLimitError as error:
        raise over_limit(
            "file_too_large", "The document is too large or complex to read"
        ) from error
    except anydoc.ConvertError as error:
        raise corrupt("document") from error
    yield from _Walker(document, read_grid, fetch, raised.mark if raised else str).blocks()
    if raised:
        raised.note_misses()


class _Walker:
    """Puts each picture and footnote after the block that holds it, where its context is."""

    def __init__(
        self,
        document: anydoc.Document,
        read_grid: GridReader,
        fetch: Fetch,
        mark: Callable[[str], str],
    ) -> None:
        self._mark = mark
        self._fetch = fetch
        self._assets = document.assets
        self._figures: list[Block] = []
        self._read_grid = read_grid
        self._document = document
        self._uncited = {note.id: note for note in document.notes}
        self._cited: list[anydoc.Note] = []

    def blocks(self) -> Iterator[Block]:
        for block in self._document.blocks:
            yield from self._block(block)
            yield from self._asides()
        self._cited += self._uncited.values()
        self._uncited.clear()
        yield from self._asides()

    def _asides(self) -> Iterator[Block]:
        while self._cited:
            yield from self._all(self._cited.pop(0).blocks)
        yield from self._figures
        self._figures.clear()

    def _all(self, blocks: Iterable[anydoc.Block]) -> Iterator[Block]:
        for block in blocks:
            yield from self._block(block)

    def _block(self, block: anydoc.Block) -> Iterator[Block]:
        if block.kind == "heading":
            yield Block(
                BlockKind.HEADING, self._mark(self._text(block.content)), level=block.level or 1
            )
        elif block.kind == "code_block":
            yield Block(BlockKind.CODE, block.text or "")
        elif items := block.list:
            for number, item in enumerate(items.items, items.start):
                marker = item.marker_label or _marker(items.marker, number)
                yield from as_list_item(marker, self._all(item.blocks))
        elif table := block.table:
            yield from self._table(table)
        elif quoted := block.blocks:
            yield from self._all(quoted)
        elif text := (block.text or self._text(block.content)).strip():
            yield Block(BlockKind.PARAGRAPH, self._mark(text))

    def _table(self, table: anydoc.Table) -> Iterator[Block]:
        grid = table.grid
        if table.kind == "data" and any(len(row) > 1 for row in grid):
            yield from self._read_grid(self._rows(grid))
            return
        for row in grid:
            for slot in row:
                if cell := slot.cell:
                    yield from self._all(cell.blocks)

    def _rows(self, grid: list[list[anydoc.CellSlot]]) -> Iterator[list[str]]:
        above: list[str] = []
        for slots in grid:
            row = []
            for column, slot in enumerate(slots):
                if cell := slot.cell:
                    row.append(plain_text(self._all(cell.blocks)))
                else:
                    row.append(above[column] if slot.origin_col == column else "")
            # A row that is only the lower part of tall cells has nothing of its own to say.
            own = (text for text, slot in zip(row, slots, strict=True) if slot.kind == "origin")
            if any(own) or not any(row):
                yield row
            above = row

    def _text(self, inlines: list[anydoc.Inline] | None) -> str:
        return "".join(map(self._inline, inlines or ())).replace(STRIKE_MARK * 2, "")

    def _inline(self, inline: anydoc.Inline) -> str:
        match inline.kind:
            case "link":
                return self._text(inline.content)
            case "line_break":
                return "\n"
            case "checkbox":
                return "[x] " if inline.checked else "[ ] "
            case "image" if inline.source and inline.source.asset_id is not None:
                stored = self._assets[inline.source.asset_id].data
                self._figures.append(figure(stored, inline.alt or "", self._fetch))
            case "note_ref" if inline.note_id in self._uncited:
                self._cited.append(self._uncited.pop(inline.note_id))
            case "text" if inline.style and inline.style.strike and (inline.text or "").strip():
                return f"{STRIKE_MARK}{inline.text}{STRIKE_MARK}"
        return inline.text or ""


def _marker(style: str, number: int) -> str:
    """Number an item as the document does, since its text may refer to "clause b"."""
    if style == "bullet":
        return "-"
    label = str(number)
    if style.endswith("alpha") and 1 <= number <= 26:
        label = chr(ord("a") + number - 1)
    elif style.endswith("roman") and 1 <= number < 4000:
        label = ""
        for value, digits in _ROMAN_DIGITS:
            times, number = divmod(number, value)
            label += digits * times
    return f"{label.upper() if style.startswith('upper') else label}."
