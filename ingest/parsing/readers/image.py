"""Pictures of text: photos, screenshots and multi-page faxes."""

from collections.abc import Iterator
from io import BytesIO

from PIL import Image, ImageOps

from ingest.parsing.errors import UnreadableFile, corrupt, over_limit
from ingest.parsing.model import Block
from ingest.parsing.readers.ocr import MAX_SIDE_PIXELS, needs_ocr, scan_blocks
from ingest.parsing.source import Limits, Source

FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "BMP", "TIFF")


def read(source: Source) -> Iterator[Block]:
    for number, png in enumerate(_pages(source), 1):
        if source.read_scan is None:
            raise needs_ocr(f"Page {number} of the image")
        yield from scan_blocks(source.read_scan(png), number)


def _pages(source: Source) -> Iterator[bytes]:
    limits = source.limits
    try:
        with Image.open(source.path, formats=FORMATS) as image:
            # Other formats' further frames are animation or previews, not pages.
            pages = getattr(image, "n_frames", 1) if image.format == "TIFF" else 1
            if pages > limits.max_pages:
                cause = f"The TIFF has {pages:,} pages, and the limit is {limits.max_pages:,}"
                raise over_limit("image_too_many_pages", cause)
            for index in range(pages):
                image.seek(index)
                if image.width * image.height > limits.max_pixels:
                    raise _too_large(limits)
                yield _upright_png(image)
    except Image.DecompressionBombError as error:
        raise _too_large(limits) from error
    except (OSError, SyntaxError, ValueError, TypeError, EOFError) as error:
        raise corrupt("image") from error


def _upright_png(image: Image.Image) -> bytes:
    page = ImageOps.exif_transpose(image)
    if page.mode.startswith("I;16"):
        page = page.convert("I").point(lambda value: value / 256)
    if page.has_transparency_data:
        page = Image.alpha_composite(Image.new("RGBA", page.size, "white"), page.convert("RGBA"))
    page = page.convert("RGB")
    # Bounded by area, since a long screenshot shrunk to a square's side would be illegible.
    scale = MAX_SIDE_PIXELS / (page.width * page.height) ** 0.5
    if scale < 1:
        page = ImageOps.scale(page, scale)
    png = BytesIO()
    page.save(png, "PNG", compress_level=1)
    return png.getvalue()


def _too_large(limits: Limits) -> UnreadableFile:
    return UnreadableFile(
        "image_too_large",
        f"The image has more than {limits.max_pixels:,} pixels. Scale it down, and upload that.",
    )
