"""Pages and pictures as JPEG."""

from io import BytesIO
from pathlib import Path

from ingest.parsing.detection import Format, detect_format
from ingest.parsing.errors import no_such_page
from ingest.parsing.model import Picture
from ingest.parsing.source import Limits, Source, skip_scan


def as_picture(image: bytes, *, quality: int) -> Picture:
    """Turn an image upright, put it on white and bound its size. Its metadata is left behind."""
    from ingest.parsing.raster import Raster, to_picture

    return to_picture(Raster(BytesIO(image), Limits()).draw(), quality)


def draw_page(
    path: Path, number: int, *, name: str, password: str, limits: Limits, dpi: float, quality: int
) -> Picture:
    """Draw a page of a PDF or an image as it is displayed, which is the frame of its boxes.

    An image keeps its own resolution. A very large page is drawn at less than `dpi`.
    """
    from ingest.parsing.raster import to_picture
    from ingest.parsing.readers import image
    from ingest.parsing.readers.pdf import document

    source = Source(path, name, password, limits, skip_scan)
    format_ = detect_format(path, name)
    if format_ is Format.PDF:
        with document.opened(source) as pdf:
            if 1 <= number <= pdf.page_count:
                return as_picture(pdf.draw(pdf.page(number), dpi).image_bytes, quality=quality)
    elif format_ is Format.IMAGE:
        with image.opened(source) as raster:
            if 1 <= number <= raster.pages:
                return to_picture(raster.draw(number), quality)
    raise no_such_page(number)
