"""Reads a PDF a window of pages at a time, and sends the scanned ones to OCR."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from liteparse import LiteParse, ParsedPage, ParseError

from ingest.parsing.errors import UnreadableFile, corrupt, over_limit
from ingest.parsing.model import Block
from ingest.parsing.readers.ocr import MAX_SIDE_PIXELS, needs_ocr, scan_blocks
from ingest.parsing.readers.pdf.layout import page_blocks
from ingest.parsing.readers.pdf.margins import RunningLines
from ingest.parsing.source import Source

WINDOW_PAGES = 50
SCAN_DPI = 200
POINTS_PER_INCH = 72
# A scan may carry a typed page number or stamp, which is no text layer.
MAX_STAMP_CHARS = 50
MAX_LONG_STAMP_CHARS = 300
MIN_SCAN_COVERAGE = 0.3


def read(source: Source) -> Iterator[Block]:
    with TemporaryDirectory() as folder:
        # liteparse goes by the extension, and would hand any other to LibreOffice.
        path = Path(folder, "document.pdf")
        path.symlink_to(source.path.resolve())
        running_lines = RunningLines()
        for window in _windows(path, source):
            running_lines.learn(window)
            for page in window:
                scanned = _read_picture(page, path, source)
                yield from scanned or page_blocks(page, running_lines.claim(page))


def _windows(path: Path, source: Source) -> Iterator[list[ParsedPage]]:
    parser = LiteParse(
        ocr_enabled=False,
        extract_blocks=True,
        extract_content_bounds=True,
        extract_links=False,
        include_complexity=True,
        # liteparse's own filter also drops content that differs from page to page only in numbers.
        keep_headers_footers=True,
        max_pages=source.limits.max_pages,
        password=source.password or None,
        quiet=True,
    )
    try:
        for batch in parser.parse_batches(path, WINDOW_PAGES):
            if batch.total_pages > source.limits.max_pages:
                raise over_limit(
                    "pdf_too_many_pages",
                    f"The PDF has {batch.total_pages:,} pages, "
                    f"and the limit is {source.limits.max_pages:,}",
                )
            yield batch.result.pages
    except ParseError as error:
        raise _refusal(error, source) from error


def _read_picture(page: ParsedPage, path: Path, source: Source) -> list[Block]:
    """Give what OCR reads on the page, or nothing if its text layer serves."""
    is_scan = _has_only_a_picture(page, MAX_STAMP_CHARS)
    if not is_scan and not (source.read_scan and _may_hide_text(page)):
        return []
    dpi = min(SCAN_DPI, MAX_SIDE_PIXELS * POINTS_PER_INCH / max(page.width, page.height))
    renderer = LiteParse(ocr_enabled=False, dpi=dpi, password=source.password or None, quiet=True)
    try:
        [picture] = renderer.screenshot(path, page_numbers=[page.page_num])
    except ParseError as error:
        raise _refusal(error, source) from error
    if picture.is_solid_fill:
        return []
    if source.read_scan is None:
        raise needs_ocr(f"Page {page.page_num} of the PDF")
    blocks = list(scan_blocks(source.read_scan(picture.image_bytes), page.page_num))
    # Typed text is exact, so it gives way only where OCR finds clearly more, as not in a photo.
    typed = page.complexity.text_length if page.complexity else 0
    return blocks if sum(len(block.text) for block in blocks) > 1.2 * typed else []


def _has_only_a_picture(page: ParsedPage, max_chars: int) -> bool:
    stats = page.complexity
    if stats is None or stats.text_length > max_chars:
        return False
    is_covered = stats.full_page_image or stats.image_coverage >= MIN_SCAN_COVERAGE
    return bool(is_covered or stats.is_garbled)


def _may_hide_text(page: ParsedPage) -> bool:
    """Whether OCR is worth a try: a scan with a long stamp, or letters drawn as outlines."""
    stats = page.complexity
    is_drawn = bool(stats and not stats.text_length and page.content_bounds)
    return is_drawn or _has_only_a_picture(page, MAX_LONG_STAMP_CHARS)


def _refusal(error: ParseError, source: Source) -> UnreadableFile:
    if "password required" not in str(error):
        return corrupt("PDF")
    problem = "The password does not open the PDF" if source.password else "The PDF is encrypted"
    return UnreadableFile("password_required", f"{problem}. Upload it again with its password.")
