"""Finds tables of figures from the printed lines: a label, then amounts, one row to a line.

In statements set with stripes or wide gaps, layout analysis joins neighbouring rows, or reads
all the labels and then all the amounts. Either way a figure ends up beside the wrong label.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ingest.parsing.geometry import Span, nearest
from ingest.parsing.model import Row
from ingest.parsing.readers.pdf.lines import Cell, PrintedLine

MIN_FIGURE_ROWS = 2
MAX_SUBTITLES_IN_A_ROW = 8
MAX_HEADER_LINES = 4
MAX_HEADING_CHARS = 50
# In line heights.
MAX_GAP = 2.5


@dataclass(frozen=True, slots=True)
class FigureTable:
    lines: Sequence[PrintedLine]
    header: Row
    rows: Sequence[Row]

    @property
    def has_groups(self) -> bool:
        """Whether a heading is repeated over several columns."""
        printed = self.lines[: -len(self.rows)]
        words = sum(len(cell.text.split()) for line in printed for cell in line.cells)
        return len(" ".join(self.header).split()) > words


def figure_tables(lines: Sequence[PrintedLine]) -> Iterator[FigureTable]:
    taken = 0
    for first, last in _runs(lines):
        figures = [cell for line in lines[first : last + 1] for cell in _figures(line)]
        columns = _columns(figures)
        header_start, body_start = _reach_up(lines, first, taken, columns)
        header = _header(lines[header_start:body_start], columns)
        rows = [_row(line, columns) for line in lines[body_start : last + 1]]
        yield FigureTable(lines[header_start : last + 1], header, rows)
        taken = last + 1


def _figures(line: PrintedLine) -> Sequence[Cell]:
    """The line's amounts, if it is one label and amounts alone.

    A second piece of text may be a neighbouring column of prose, so such a line is left alone.
    """
    if len(line.cells) < 2 or not all(cell.is_figure for cell in line.cells[1:]):
        return ()
    return line.cells if line.cells[0].is_figure else line.cells[1:]


def _runs(lines: Sequence[PrintedLine]) -> Iterator[tuple[int, int]]:
    run: list[int] = []
    for position in (n for n, line in enumerate(lines) if _figures(line)):
        if run and not _is_unbroken(lines[run[-1] : position + 1]):
            if len(run) >= MIN_FIGURE_ROWS:
                yield run[0], run[-1]
            run = []
        run.append(position)
    if len(run) >= MIN_FIGURE_ROWS:
        yield run[0], run[-1]


def _is_unbroken(stretch: Sequence[PrintedLine]) -> bool:
    """Whether only subtitles and wrapped labels stand between two lines of figures."""
    edge = max(_figures(stretch[0])[0].left, _figures(stretch[-1])[0].left)
    between = stretch[1:-1]
    return (
        len(between) <= MAX_SUBTITLES_IN_A_ROW
        and all(_is_label(line, edge) for line in between)
        and all(map(_are_close, stretch, stretch[1:]))
    )


def _is_label(line: PrintedLine, edge: float) -> bool:
    return len(line.cells) == 1 and line.cells[0].right < edge


def _are_close(upper: PrintedLine, lower: PrintedLine) -> bool:
    return lower.top - upper.bottom < MAX_GAP * (upper.bottom - upper.top)


def _columns(figures: Sequence[Cell]) -> list[Span]:
    spans: list[Span] = []
    for cell in sorted(figures, key=lambda cell: cell.left):
        if spans and cell.left < spans[-1][1]:
            spans[-1] = spans[-1][0], max(spans[-1][1], cell.right)
        else:
            spans.append((cell.left, cell.right))
    return spans


def _reach_up(
    lines: Sequence[PrintedLine], first: int, limit: int, columns: Sequence[Span]
) -> tuple[int, int]:
    """Where the header starts, and where the body does: subtitles may stand between them."""

    def above(position: int) -> PrintedLine | None:
        is_free = position > limit and _are_close(lines[position - 1], lines[position])
        return lines[position - 1] if is_free else None

    body = first
    while (line := above(body)) and _is_label(line, columns[0][0]) and first - body < 3:
        body -= 1
    start = body
    while (line := above(start)) and _heads(line, columns) and body - start < MAX_HEADER_LINES:
        start -= 1
    return (start, body) if start < body else (first, first)


def _heads(line: PrintedLine, columns: Sequence[Span]) -> bool:
    headings = _over_columns(line, columns)
    return (
        bool(headings)
        and len(line.cells) - len(headings) <= 1
        and all(len(cell.text) <= MAX_HEADING_CHARS for cell in headings)
        # A lone phrase must start over the columns, or it is the table's title.
        and (len(line.cells) > 1 or headings[0].left > _left_edge(columns))
    )


def _left_edge(columns: Sequence[Span]) -> float:
    """Amounts are set flush right, so the first column starts some way before its figures."""
    left, right = columns[0]
    return min(left, right - (columns[1][1] - right if len(columns) > 1 else 2 * (right - left)))


def _over_columns(line: PrintedLine, columns: Sequence[Span]) -> list[Cell]:
    return [cell for cell in line.cells if (cell.left + cell.right) / 2 > _left_edge(columns)]


def _header(lines: Sequence[PrintedLine], columns: Sequence[Span]) -> Row:
    labels: list[list[str]] = [[] for _ in range(len(columns) + 1)]
    for line in lines:
        headings = _over_columns(line, columns)
        labels[0] += [cell.text for cell in line.cells[: -len(headings)]]
        share, left_over = divmod(len(columns), len(headings))
        for number, cell in enumerate(headings):
            group = range(number * share, (number + 1) * share)
            spread = not left_over and (share == 1 or _is_centred(cell, group, columns))
            if spread and share % 2 and line is not lines[0]:
                # Over the middle column, a word may be the first line of that column's own name.
                spread = not cell.text.isalpha()
            for column in group if spread else [_column_of(cell, columns)]:
                labels[column + 1].append(cell.text)
    return tuple(" ".join(words) for words in labels)


def _row(line: PrintedLine, columns: Sequence[Span]) -> Row:
    figures = _figures(line)
    texts = [[cell.text for cell in line.cells[: len(line.cells) - len(figures)]]]
    texts += [[] for _ in columns]
    for cell in figures:
        texts[_column_of(cell, columns) + 1].append(cell.text)
    return tuple(" ".join(words) for words in texts)


def _column_of(cell: Cell, columns: Sequence[Span]) -> int:
    return nearest((cell.left, cell.right), enumerate(columns))


def _is_centred(cell: Cell, group: range, columns: Sequence[Span]) -> bool:
    """Whether a heading such as "Three months ended" names a whole group of columns."""
    left = columns[group.start - 1][1] if group.start else _left_edge(columns)
    right = columns[group.stop - 1][1]
    offset = abs(cell.left + cell.right - left - right) / 2
    return offset < 0.4 * (right - left) / len(group)
