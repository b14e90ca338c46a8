"""What a reader is given: the file, the limits on it, and a way to read pictures of text."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ingest.parsing.errors import over_limit

MIB = 1024 * 1024


@dataclass(frozen=True, slots=True)
class Limits:
    max_pages: int = 10_000
    """Pages of a PDF or a TIFF."""
    max_pixels: int = 150_000_000
    """Pixels in one image, or one page of a TIFF."""
    max_expanded_bytes: int = 4096 * MIB
    """Unpacked size of a zip container: Office, OpenDocument or EPUB."""
    max_markup_bytes: int = 128 * MIB
    """Size of an HTML, Markdown, JSON or e-mail file, whose tree has to fit in memory."""
    max_nesting: int = 8
    """Depth of attachments within attachments."""


@dataclass(frozen=True, slots=True)
class TextLine:
    """A line found by OCR. Its box is (x0, y0, x1, y1) in fractions, from the top left."""

    text: str
    box: tuple[float, float, float, float]


ScanReader = Callable[[bytes], Sequence[TextLine]]
"""Takes one upright page as a PNG, and gives its lines in any order."""


@dataclass(frozen=True, slots=True)
class Source:
    path: Path
    name: str
    password: str = field(repr=False)
    limits: Limits
    read_scan: ScanReader | None
    depth: int = 0
    """How many e-mails enclose this file."""

    def check_markup_size(self) -> None:
        if self.path.stat().st_size > self.limits.max_markup_bytes:
            limit = self.limits.max_markup_bytes / MIB
            raise over_limit(
                "file_too_large", f"A file of this format may be {limit:g} MiB at most"
            )
