"""Opens a picture within limits, and makes it fit for a model or a browser."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import IO, cast

from PIL import Image, ImageOps

from ingest.parsing.errors import UnreadableFile, corrupt
from ingest.parsing.model import Picture
from ingest.parsing.source import MAX_SIDE_PIXELS, Limits

FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "BMP", "TIFF")
MAX_JPEG_SIDE = 65_000

# What stands for white in samples of more than a byte: fractions, or 8, 12 or 16 bits.
_WHITE_LEVELS = (1, 255, 4095, 65535)
_COARSE_FAX_DPI = ((204, 98), (200, 100))


class Raster:
    """An image file. No pixel is decoded until a page is drawn."""

    def __init__(self, file: Path | IO[bytes], limits: Limits) -> None:
        self._limits = limits
        with self._refusing():
            self._image = Image.open(file, formats=FORMATS)
            # Other formats' further frames are animation or previews, not pages.
            is_paged = self._image.format == "TIFF"
            self.pages: int = getattr(self._image, "n_frames", 1) if is_paged else 1
        self.size = self._image.size

    def close(self) -> None:
        self._image.close()

    def turn_to(self, number: int) -> None:
        with self._refusing():
            self._image.seek(number - 1)
        if self._image.width * self._image.height > self._limits.max_pixels:
            raise self._too_large()

    def draw(self, number: int = 1) -> Image.Image:
        """Give a page upright, in RGB on white, and of bounded size."""
        self.turn_to(number)
        with self._refusing():
            self._image.draft(None, _bounded(*self._image.size))
            page = _upright(self._image)
            # A fax of standard quality has half as many rows to the inch as it has columns.
            rows = 2 if self._image.info.get("dpi") in _COARSE_FAX_DPI else 1
            return page.resize(_bounded(page.width, page.height * rows))

    @contextmanager
    def _refusing(self) -> Iterator[None]:
        try:
            yield
        except Image.DecompressionBombError as error:
            raise self._too_large() from error
        except FileNotFoundError:
            raise
        except (OSError, SyntaxError, ValueError, TypeError, EOFError) as error:
            raise corrupt("image") from error

    def _too_large(self) -> UnreadableFile:
        return UnreadableFile(
            "image_too_large",
            f"The image has more than {self._limits.max_pixels:,} pixels.",
            "Scale it down, and upload that.",
        )


def to_png(image: Image.Image) -> bytes:
    file = BytesIO()
    image.save(file, "PNG", compress_level=1)
    return file.getvalue()


def to_picture(image: Image.Image, quality: int) -> Picture:
    file = BytesIO()
    image.save(file, "JPEG", quality=quality, comment="")
    return Picture(file.getvalue(), image.width, image.height, bool(image.getcolors(maxcolors=1)))


def _upright(image: Image.Image) -> Image.Image:
    page = ImageOps.exif_transpose(image)
    if page.mode.startswith(("I", "F")):
        page = page.convert("F")
        peak = cast(float, page.getextrema()[1])
        white = next((level for level in _WHITE_LEVELS if peak <= level), peak)
        page = page.point(lambda value: value * (255 / white) + 0.5).convert("L")
    if page.has_transparency_data:
        page = Image.alpha_composite(Image.new("RGBA", page.size, "white"), page.convert("RGBA"))
    return page.convert("RGB")


def _bounded(width: int, height: int) -> tuple[int, int]:
    # By area, since a long screenshot shrunk to a square's side would be illegible.
    scale = min(1, MAX_SIDE_PIXELS / (width * height) ** 0.5, MAX_JPEG_SIDE / max(width, height))
    return max(round(width * scale), 1), max(round(height * scale), 1)
