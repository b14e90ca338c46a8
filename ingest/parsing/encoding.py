"""Bytes to text."""

from pathlib import Path
from typing import TextIO

SAMPLE_BYTES = 64 * 1024


def encoding_of(sample: bytes) -> str | None:
    """Name the encoding, or give None if the bytes are not text."""
    import chardet

    return chardet.detect(sample, prefer_superset=True, compat_names=False)["encoding"]


def open_text(path: Path) -> TextIO:
    return path.open(encoding=encoding_of(_telling_sample(path)) or "utf-8", errors="replace")


def read_text(path: Path) -> str:
    with open_text(path) as file:
        return file.read()


def _telling_sample(path: Path) -> bytes:
    """Skip ahead to where the file stops being ASCII, which says nothing of its encoding."""
    with path.open("rb") as file:
        sample = head = file.read(SAMPLE_BYTES)
        while sample and sample.isascii() and b"\0" not in sample:
            sample = file.read(SAMPLE_BYTES)
        return sample + file.read(SAMPLE_BYTES) or head
