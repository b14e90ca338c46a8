"""Measures a text in tokens, and finds the best places to cut it."""

from __future__ import annotations

import re
from array import array
from bisect import bisect_left
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tokenizers import Tokenizer

# Keeps each call short, as it holds the GIL, and below the length at which a tokenizer truncates.
SLICE_CHARS = 6000

_LINE = re.compile(r"\n")
_SENTENCE = re.compile(r"""[.!?]["'”’)\]]*\s|[。！？؟।][”’」』）]*""")
_CLAUSE = re.compile(r"[;:,]\s|[；：，、]|(?<!\\)\|")
_WORD = re.compile(r"\s")
PROSE_BREAKS = (_SENTENCE, _LINE, _CLAUSE, _WORD)
LINE_BREAKS = (_LINE, _SENTENCE, _CLAUSE, _WORD)


@dataclass(frozen=True, slots=True)
class Size:
    tokens: int = 0
    chars: int = 0

    def __add__(self, other: Size) -> Size:
        return Size(self.tokens + other.tokens, self.chars + other.chars)

    def __sub__(self, other: Size) -> Size:
        return Size(self.tokens - other.tokens, self.chars - other.chars)

    def __floordiv__(self, divisor: int) -> Size:
        return Size(self.tokens // divisor, self.chars // divisor)

    def fits(self, room: Size) -> bool:
        return self.tokens <= room.tokens and self.chars <= room.chars


class MeasuredText:
    """A text that is tokenised once, and then used up from the front."""

    def __init__(self, text: str, tokenizer: Tokenizer) -> None:
        self._text = text
        self._position = 0
        self._token_starts = array("q")
        for offset in range(0, len(text), SLICE_CHARS):
            tokens = tokenizer.encode(text[offset : offset + SLICE_CHARS], add_special_tokens=False)
            self._token_starts.extend([offset + start for start, _ in tokens.offsets])

    def __bool__(self) -> bool:
        return self._position < len(self._text)

    @property
    def size(self) -> Size:
        """Of what is left."""
        return self._size_until(len(self._text))

    @property
    def line_size(self) -> Size:
        """Of the next line, with its line break."""
        return self._size_until(self._text.find("\n", self._position) + 1 or len(self._text))

    def take(self, room: Size, breaks: tuple[re.Pattern[str], ...]) -> tuple[str, Size]:
        """Remove as much as fits, and at least one character, ending at the best of `breaks`."""
        end = self._reach(room)
        if end < len(self._text):
            end = self._best_break(end, breaks)
        piece = self._text[self._position : end], self._size_until(end)
        self._position = end
        return piece

    def _size_until(self, end: int) -> Size:
        starts = self._token_starts
        tokens = bisect_left(starts, end) - bisect_left(starts, self._position)
        return Size(tokens, end - self._position)

    def _reach(self, room: Size) -> int:
        end = min(len(self._text), self._position + room.chars)
        first_left_out = bisect_left(self._token_starts, self._position) + max(room.tokens, 0)
        if first_left_out < len(self._token_starts):
            end = min(end, self._token_starts[first_left_out])
        return max(end, self._position + 1)

    def _best_break(self, limit: int, breaks: tuple[re.Pattern[str], ...]) -> int:
        # In prose a good break is not worth a crumb. Rows and lines of code stay whole regardless.
        slack = (limit - self._position) // 4 if breaks is PROSE_BREAKS else 0
        for pattern in breaks:
            matches = list(pattern.finditer(self._text, self._position + slack + 1, limit))
            if matches:
                return matches[-1].end()
        return limit
