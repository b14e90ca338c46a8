"""Marks raised numbers, or an exponent or a note's number would be the last digit of an amount."""

import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from ingest.parsing.source import Source

MARK = "^"
NUMBER = re.compile(r"[-−]?\d")

# What two readers of one paragraph agree on: not its spaces, anchors or marks of strikes.
_CHARACTER = re.compile(r"[^\x00-\x20\s~]")


class Run(NamedTuple):
    text: str
    is_raised: bool


def runs_of(element: dict[str, Any]) -> list[Run]:
    """Of a paragraph or heading as office-oxide gives it."""
    return [
        Run(
            "\n" if run["type"] == "line_break" else run.get("text", ""),
            run.get("vertical_align") == "superscript",
        )
        for run in element.get("content") or ()
    ]


def marked(runs: Sequence[Run]) -> str:
    numbers = set(_numbers(runs))
    return "".join(MARK * (index in numbers) + run.text for index, run in enumerate(runs))


class RaisedNumbers:
    """Carries them from a library that sees them over to the text of one that does not."""

    def __init__(self, source: Source, paragraphs: Iterable[Sequence[Run]]) -> None:
        self._source = source
        # The same text may stand once raised and once not, so each time counts, in order.
        self._places: dict[str, deque[list[int]]] = {}
        for runs in paragraphs:
            places = [len(_key(_joined(runs[:index]))) for index in _numbers(runs)]
            self._places.setdefault(_key(_joined(runs)), deque()).append(places)

    def mark(self, paragraph: str) -> str:
        if self._places and (waiting := self._places.get(_key(paragraph))):
            starts = [character.start() for character in _CHARACTER.finditer(paragraph)]
            for place in reversed(waiting.popleft()):
                paragraph = paragraph[: starts[place]] + MARK + paragraph[starts[place] :]
        return paragraph

    def note_misses(self) -> None:
        if any(map(any, self._places.values())):
            self._source.note(
                "A raised number may have run into the one before it, as 10⁶ into 106. "
                "Save the file as .docx or .xlsx, and upload that."
            )


def _numbers(runs: Sequence[Run]) -> Iterator[int]:
    for index, run in enumerate(runs):
        follows_raised = index and runs[index - 1].is_raised
        if run.is_raised and not follows_raised and NUMBER.match(run.text):
            yield index


def _joined(runs: Sequence[Run]) -> str:
    return "".join(run.text for run in runs)


def _key(text: str) -> str:
    return "".join(_CHARACTER.findall(text))
