"""The files that a PDF carries, which liteparse does not see."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain
from pathlib import Path

from liteparse import ParsedPage
from pypdfium2 import PdfAttachment, PdfDocument, PdfiumError, raw

from ingest.parsing.errors import corrupt


def has_pinned_file(page: ParsedPage) -> bool:
    return any(note.subtype == "fileattachment" for note in page.annotations or ())


def attached_files(
    path: Path, password: str | None, pages: Iterable[int]
) -> Iterator[tuple[str, bytes]]:
    """Give the name and content of the document's own files, then of those pinned to `pages`."""
    try:
        with closing(PdfDocument(path, password=password)) as pdf:
            listed = map(pdf.get_attachment, range(pdf.count_attachments()))
            for file in chain(listed, *(_pinned(pdf, number) for number in pages)):
                yield file.get_name(), _content(file)
    except PdfiumError as error:
        raise corrupt("PDF") from error


def _pinned(pdf: PdfDocument, number: int) -> Iterator[PdfAttachment]:
    with closing(pdf[number - 1]) as page:
        for index in range(raw.FPDFPage_GetAnnotCount(page)):
            note = raw.FPDFPage_GetAnnot(page, index)
            file = raw.FPDFAnnot_GetFileAttachment(note)
            raw.FPDFPage_CloseAnnot(note)
            if file:
                yield PdfAttachment(file, pdf)


def _content(file: PdfAttachment) -> bytes:
    try:
        return bytes(file.get_data())
    except PdfiumError:
        # It is empty, or only names a file elsewhere.
        return b""
