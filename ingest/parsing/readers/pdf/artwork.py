"""Places a page's pictures and charts among its blocks, and cuts them out when asked to."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from io import BytesIO
from typing import TYPE_CHECKING

from liteparse import ParsedPage

from ingest.parsing.model import Block, BlockKind, Box
from ingest.parsing.readers.ocr import MAX_STAMP_CHARS
from ingest.parsing.readers.pdf.charts import charts
from ingest.parsing.readers.pdf.document import Pdf, has_drawing
from ingest.parsing.readers.pdf.layout import box_on
from ingest.parsing.readers.pdf.margins import MIN_REPEATS

if TYPE_CHECKING:
    from PIL.Image import Image

FIGURE_DPI = 150
# In fractions of the page.
MIN_SIDE = 0.08
MIN_AREA = 0.025
MAX_LOGO_AREA = 0.1
MIN_SCAN_AREA = 0.7
MIN_BACKGROUND_AREA = 0.85


class Artwork:
    def __init__(self, pdf: Pdf) -> None:
        self._pdf = pdf
        self._places: Counter[Box] = Counter()
        self._charts: dict[int, list[Box]] = {}

    def learn(self, pages: Sequence[ParsedPage]) -> None:
        for page in pages:
            self._places.update({_place(box) for box in _pictures(page)})
        self._charts = {page.page_num: list(charts(page)) for page in pages}
        self._pdf.add_complexity(page for page in pages if self._charts[page.page_num])

    def illustrate(self, page: ParsedPage, text: Sequence[Block]) -> Iterator[Block]:
        blocks = list(text)
        for box in sorted(self._figures(page), key=lambda box: (box.y0, box.x0)):
            figure = Block(BlockKind.FIGURE, page=page.page_num, box=box)
            blocks.insert(_position(box, blocks), figure)

        @cache
        def drawn() -> "Image":
            from PIL import Image

            return Image.open(BytesIO(self._pdf.draw(page, FIGURE_DPI).image_bytes))

        def cut_out(box: Box) -> bytes:
            from ingest.parsing.raster import to_png

            width, height = drawn().size
            left, top = int(box.x0 * (width - 1)), int(box.y0 * (height - 1))
            return to_png(drawn().crop((left, top, box.x1 * width + 1, box.y1 * height + 1)))

        for block in blocks:
            if block.box and block.kind in (BlockKind.FIGURE, BlockKind.TABLE):
                yield replace(block, load_image=partial(cut_out, block.box))
            else:
                yield block

    def _figures(self, page: ParsedPage) -> list[Box]:
        stats = page.complexity
        if stats and stats.text_length <= MAX_STAMP_CHARS and stats.image_coverage >= MIN_SCAN_AREA:
            return []
        boxes = [box for box in _pictures(page) if not self._is_logo(box)]
        if has_drawing(page):
            boxes += self._charts[page.page_num]
        return [box for box in dict.fromkeys(boxes) if _has_a_figures_size(box)]

    def _is_logo(self, box: Box) -> bool:
        return box.area < MAX_LOGO_AREA and self._places[_place(box)] >= min(
            MIN_REPEATS, max(self._pdf.page_count, 2)
        )


def _pictures(page: ParsedPage) -> Iterator[Box]:
    for block in page.blocks or ():
        if block.kind == "figure" and block.bbox:
            yield box_on(page, block.bbox)


def _place(box: Box) -> Box:
    return replace(box, page=0)


def _has_a_figures_size(box: Box) -> bool:
    is_wide_enough = min(box.x1 - box.x0, box.y1 - box.y0) >= MIN_SIDE
    return is_wide_enough and MIN_AREA <= box.area < MIN_BACKGROUND_AREA


def _position(figure: Box, blocks: Sequence[Block]) -> int:
    """After the nearest block above it in its column."""
    above = [
        (box.y0, index + 1)
        for index, block in enumerate(blocks)
        if (box := block.box) and box.y0 <= figure.y0 and box.x0 < figure.x1 and figure.x0 < box.x1
    ]
    return max(above, default=(0, 0))[1]
