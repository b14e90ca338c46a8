"""PowerPoint, with each slide as a page. anydoc would not tell where one ends."""

from collections.abc import Iterator
from dataclasses import replace

import office_oxide

from ingest.parsing.detection import Format, detect_format
from ingest.parsing.errors import corrupt, encrypted
from ingest.parsing.model import Block
from ingest.parsing.readers.html import html_blocks
from ingest.parsing.source import Source

_SLIDE_BREAK = "<hr />"


def read(source: Source) -> Iterator[Block]:
    is_legacy = detect_format(source.path, source.name) is Format.PPT
    data = source.path.read_bytes()
    try:
        with office_oxide.Document.from_bytes(data, "ppt" if is_legacy else "pptx") as deck:
            markup = deck.to_html()
    except office_oxide.OfficeOxideError as error:
        refusal = encrypted if "encrypt" in str(error).lower() else corrupt
        raise refusal("presentation") from error
    for number, slide in enumerate(markup.split(_SLIDE_BREAK), 1):
        for block in html_blocks(slide):
            yield replace(block, page=number)
