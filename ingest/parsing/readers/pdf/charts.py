"""Finds the charts and diagrams that a page draws with lines and shapes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from heapq import nlargest
from typing import Self

from liteparse import ParsedPage
from liteparse.types import AnnotationRect, VectorShape

from ingest.parsing.model import Box
from ingest.parsing.readers.pdf.layout import box_on

MAX_SHAPES = 1000
MIN_BARS = 3
# More of its area is written on in a ruled table or a framed note.
MAX_TEXT_SHARE = 0.12
# In points.
MAX_GAP = 12
LABEL_REACH = 25
MIN_MARK_SIDE = 4
MIN_CURVE_SIDE = 20

_NEUTRAL = (None, "ffffffff", "ff000000")


@dataclass(frozen=True, slots=True)
class _Region:
    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def of(cls, x: float, y: float, width: float, height: float) -> Self:
        return cls(x, y, x + width, y + height)

    @classmethod
    def around(cls, regions: Iterable[Self]) -> Self:
        edges = [(region.left, region.top, region.right, region.bottom) for region in regions]
        lefts, tops, rights, bottoms = zip(*edges, strict=True)
        return cls(min(lefts), min(tops), max(rights), max(bottoms))

    @property
    def size(self) -> tuple[float, float]:
        return self.right - self.left, self.bottom - self.top

    @property
    def area(self) -> float:
        return self.size[0] * self.size[1]

    def touches(self, other: Self, gap: float = 0) -> bool:
        return (
            max(self.left, other.left) - min(self.right, other.right) <= gap
            and max(self.top, other.top) - min(self.bottom, other.bottom) <= gap
        )


def charts(page: ParsedPage) -> Iterator[Box]:
    shapes = page.vector_graphics.shapes if page.vector_graphics else []
    # The shapes that span the page are its background or its frame.
    shapes = [s for s in shapes if s.bbox[2] * s.bbox[3] < 0.8 * page.width * page.height]
    shapes = nlargest(MAX_SHAPES, shapes, key=lambda shape: shape.bbox[2] + shape.bbox[3])
    if not shapes:
        return
    words = [_Region.of(item.x, item.y, item.width, item.height) for item in page.text_items]
    # Most drawings are the rules of a table, and not worth grouping.
    if not _shows_data(shapes, words):
        return
    for region in _clusters(_Region.of(*shape.bbox) for shape in shapes):
        if min(region.size) < MIN_CURVE_SIDE:
            continue
        inside = [word for word in words if region.touches(word)]
        if sum(word.area for word in inside) >= MAX_TEXT_SHARE * region.area:
            continue
        if _shows_data([s for s in shapes if region.touches(_Region.of(*s.bbox))], inside):
            labels = [w for w in words if region.touches(w, LABEL_REACH) and w.size[0] < 75]
            whole = _Region.around([region, *labels])
            yield box_on(page, AnnotationRect(whole.left, whole.top, *whole.size))


def _clusters(regions: Iterable[_Region]) -> list[_Region]:
    clusters: list[_Region] = []
    for region in regions:
        while near := [cluster for cluster in clusters if cluster.touches(region, MAX_GAP)]:
            clusters = [cluster for cluster in clusters if cluster not in near]
            region = _Region.around([region, *near])
        clusters.append(region)
    return clusters


def _shows_data(shapes: Iterable[VectorShape], words: Sequence[_Region]) -> bool:
    """Whether there is a curve or a coloured line, or bars of several sizes."""
    rows = defaultdict(set)
    for shape in shapes:
        if (side := min(shape.bbox[2:])) < MIN_MARK_SIDE:
            continue
        is_line = shape.stroke and not shape.fill and shape.stroke_color not in _NEUTRAL
        if side >= MIN_CURVE_SIDE and (shape.has_curve or is_line):
            return True
        if shape.fill and shape.fill_color != "ffffffff":
            region = _Region.of(*shape.bbox)
            rows[round(region.top), round(region.bottom), shape.fill_color].add(region)
    # A table's shaded cells stand side by side, or are written on.
    bars = [row.pop() for row in rows.values() if len(row) == 1]
    lengths = {tuple(map(round, bar.size)) for bar in bars if not any(map(bar.touches, words))}
    return len(lengths) >= MIN_BARS
