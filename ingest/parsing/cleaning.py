"""Removes what a database refuses and what would only waste tokens."""

import re

# Control characters, lone surrogates, soft hyphens, zero-width spaces and non-characters.
_INVISIBLE = re.compile(
    r"[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b\ud800-\udfff\ufeff\ufffe\uffff]"
)
_TERMINAL_COLOUR = re.compile(r"\x1b\[[\d;]*[mK]")
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_LIGATURES = dict(zip("ﬀﬁﬂﬃﬄﬅﬆ", ("ff", "fi", "fl", "ffi", "ffl", "st", "st"), strict=True))
_LEADER = re.compile(r"(?:[.·…] ?){5,}|[-_=─━]{6,}")


def printable(text: str) -> str:
    return _INVISIBLE.sub("", _TERMINAL_COLOUR.sub("", text))


def clean_line(text: str) -> str:
    text = _LIGATURE.sub(lambda match: _LIGATURES[match[0]], printable(text))
    text = text.replace("\N{NON-BREAKING HYPHEN}", "-")
    return " ".join(_LEADER.sub(" ", text).split())


def clean_prose(text: str) -> str:
    """Clean each line, and keep the line breaks."""
    return "\n".join(filter(None, map(clean_line, text.splitlines())))
