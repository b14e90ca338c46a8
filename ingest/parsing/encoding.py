"""Bytes to text."""

import re
from contextlib import suppress
from pathlib import Path
from typing import TextIO

SAMPLE_BYTES = 64 * 1024
# Text in another encoding has far fewer sequences that happen to be UTF-8.
MIN_LETTERS_TO_A_STRAY_BYTE = 3

# A bell, a page break, DOS's end of file or a terminal's colour: one makes a short text "binary".
_TEXT_CONTROLS = re.compile(rb"[\a\b\v\f\x1a]|\x1b(?=\[)")


def encoding_of(sample: bytes) -> str | None:
    """Name the encoding, or give None if the bytes are not text."""
    import chardet

    sample = _without_stray_bytes(_TEXT_CONTROLS.sub(b" ", sample))
    return chardet.detect(sample, prefer_superset=True, compat_names=False)["encoding"]


def decode(data: bytes, *, declared: str | None) -> str:
    """Decode a part of an e-mail, whose declared encoding may be missing, unknown or wrong."""
    with suppress(LookupError, ValueError):
        return data.decode(declared or "utf-8")
    return data.decode(encoding_of(data) or "utf-8", "replace")


def open_text(path: Path) -> TextIO:
    return path.open(encoding=encoding_of(_telling_sample(path)) or "utf-8", errors="replace")


def read_text(path: Path) -> str:
    with open_text(path) as file:
        return file.read()


def _without_stray_bytes(sample: bytes) -> bytes:
    """One bad byte rules UTF-8 out for the detector, however much else speaks for it."""
    text = sample.decode(errors="ignore")
    letters = len(text) - len(text.encode("ascii", "ignore"))
    strays = len(sample) - len(valid := text.encode())
    return valid if letters and strays <= max(letters // MIN_LETTERS_TO_A_STRAY_BYTE, 1) else sample


def _telling_sample(path: Path) -> bytes:
    """Skip ahead to where the file stops being ASCII, which says nothing of its encoding."""
    with path.open("rb") as file:
        sample = head = file.read(SAMPLE_BYTES)
        while sample and sample.isascii() and b"\0" not in sample:
            sample = file.read(SAMPLE_BYTES)
        return sample + file.read(SAMPLE_BYTES) or head
