"""Reads a file of any supported format into blocks, and packs blocks into passages.

The package knows nothing of Django or of settings, and loads a parser library on first use.
"""

from ingest.parsing.chunking.packing import DEFAULT_MAX_TOKENS, chunk
from ingest.parsing.detection import Format, detect_format
from ingest.parsing.dispatch import parse
from ingest.parsing.drawing import as_picture, draw_page
from ingest.parsing.errors import UnreadableFile
from ingest.parsing.illustrations import figures
from ingest.parsing.model import Block, BlockKind, Box, Figure, Passage, Picture, TextLayer
from ingest.parsing.probing import inspect, page_count, text_layer
from ingest.parsing.source import Limits, ScanReader, TextLine, skip_scan

__all__ = [
    "DEFAULT_MAX_TOKENS",
    "Block",
    "BlockKind",
    "Box",
    "Figure",
    "Format",
    "Limits",
    "Passage",
    "Picture",
    "ScanReader",
    "TextLayer",
    "TextLine",
    "UnreadableFile",
    "as_picture",
    "chunk",
    "detect_format",
    "draw_page",
    "figures",
    "inspect",
    "page_count",
    "parse",
    "skip_scan",
    "text_layer",
]
