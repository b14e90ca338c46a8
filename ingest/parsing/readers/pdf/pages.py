"""Reads a PDF a window of pages at a time."""

from collections.abc import Iterator

from ingest.parsing.model import Block
from ingest.parsing.readers.enclosures import attachments
from ingest.parsing.readers.pdf.artwork import Artwork
from ingest.parsing.readers.pdf.attached import attached_files, has_pinned_file
from ingest.parsing.readers.pdf.document import opened
from ingest.parsing.readers.pdf.forms import entries
from ingest.parsing.readers.pdf.layout import page_blocks
from ingest.parsing.readers.pdf.margins import RunningLines
from ingest.parsing.readers.pdf.scans import doubtful, scanned_blocks
from ingest.parsing.source import Source


def read(source: Source) -> Iterator[Block]:
    with opened(source) as pdf:
        running_lines, artwork = RunningLines(), Artwork(pdf)
        with_pins = []
        for window in pdf.windows():
            pdf.add_complexity(doubtful(window))
            running_lines.learn(window)
            artwork.learn(window)
            with_pins += [page.page_num for page in window if has_pinned_file(page)]
            for page in window:
                scanned = scanned_blocks(page, pdf, source)
                blocks = scanned or list(page_blocks(page, running_lines.claim(page)))
                yield from artwork.illustrate(page, blocks)
                yield from entries(page)
    files = attached_files(source.path, pdf.password, with_pins)
    yield from attachments(files, source, level=1)
