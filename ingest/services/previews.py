"""Looking at a file without ingesting it, and at a page of one that is ingested."""

import mimetypes
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.files import File

from ingest import parsing
from ingest.isolation import isolated
from ingest.limits import parsing_limits
from ingest.parsing import Format, UnreadableFile
from ingest.services import uploads
from retrieval import files
from retrieval.errors import NotFound, Refused
from retrieval.models import Chunk, Document

RESOURCE_KINDS = {Format.HTML: "html", Format.PDF: "pdf", Format.IMAGE: "image"}
KINDS_BY_CONTENT_TYPE = {
    "text/html": "html",
    "application/xhtml": "html",
    "application/pdf": "pdf",
    "image/": "image",
}
PAGE_DPI = 150


@dataclass(frozen=True)
class Inspection:
    resource_kind: str
    page_count: int | None


def inspect_file(*, content: "File[Any]", name: str, password: str = "") -> Inspection:
    """Refuse now what an upload would fail on at its first steps."""
    uploads.check_size(content)
    with tempfile.NamedTemporaryFile() as copy:
        copy.writelines(content.chunks())
        copy.flush()
        try:
            file_format, pages = isolated(
                parsing.inspect,
                Path(copy.name),
                name=name,
                password=password,
                limits=parsing_limits(),
            )
        except UnreadableFile as error:
            raise Refused(error.code, error.reason, error.remedy) from error
    return Inspection(RESOURCE_KINDS.get(file_format, "other"), pages)


def kind_of(content_type: str) -> str:
    matches = (
        kind for start, kind in KINDS_BY_CONTENT_TYPE.items() if content_type.startswith(start)
    )
    return next(matches, "other")


def media_type(document: Document) -> str:
    if document.format == Format.PDF:
        return "application/pdf"
    # Only what really is a PDF may be served as one, since that type is not sandboxed.
    guessed, _ = mimetypes.guess_type(document.name)
    return guessed if guessed and guessed != "application/pdf" else "application/octet-stream"


def as_html(chunk: Chunk) -> str:
    from markdown_it import MarkdownIt

    # This preset renders tables, and leaves HTML as text.
    return str(MarkdownIt("js-default").disable(["image", "link"]).render(chunk.content))


def page_picture(*, document: Document, number: int) -> bytes:
    """A JPEG of the page as displayed, which is what chunks' boxes are fractions of."""
    if not document.has_pages:
        raise NotFound("Only a PDF or an image has pages to show.")
    if tile := document.images.tiles().filter(page_num=number).first():
        return files.read(tile.storage_key)
    with files.original(document) as path:
        try:
            return isolated(
                parsing.draw_page,
                path,
                number,
                name=document.file_name,
                password="",
                limits=parsing_limits(),
                dpi=PAGE_DPI,
                quality=settings.EAGLE.pixelrag.quality,
            ).jpeg
        except UnreadableFile as error:
            raise NotFound(f"Page {number} cannot be shown. {error}") from error
