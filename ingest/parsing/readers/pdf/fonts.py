"""Notices a font whose shapes are mapped to the wrong letters, so that "the" is stored as "wkh"."""

import re
from collections import defaultdict
from collections.abc import Iterable

from liteparse import TextItem
from more_itertools import sliced

MIN_LETTERS = 60
MIN_SHARE_OF_PAGE = 0.1
# Well under the shares in any language that is written in Latin letters.
LEAST_SHARES = {"aeiouy": 0.25, "aeilnorstu": 0.48, "acdehiklmnoprstuy": 0.7}
RUN_LETTERS = 4
MIN_AGREEMENT = 0.25

_WORD = re.compile(r"[a-z]{3,}")


def unlikely_letters(items: Iterable[TextItem]) -> dict[str | None, str]:
    """For each font whose letters are mixed as in no language, its words run together."""
    texts = defaultdict(list)
    for item in items:
        texts[item.font_name].append(item.text)
    by_font = {font: _letters(" ".join(parts)) for font, parts in texts.items()}
    enough = max(MIN_LETTERS, MIN_SHARE_OF_PAGE * sum(map(len, by_font.values())))
    return {
        font: letters
        for font, letters in by_font.items()
        if len(letters) >= enough and _is_unlikely(letters)
    }


def are_seen(letters: str, reading: str) -> bool:
    """Whether OCR reads them too, slips apart, as it does codes and abbreviations."""
    seen, runs = _letters(reading), list(sliced(letters, RUN_LETTERS))
    return sum(run in seen for run in runs) >= MIN_AGREEMENT * len(runs)


def _letters(text: str) -> str:
    return "".join(_WORD.findall(text.lower()))


def _is_unlikely(letters: str) -> bool:
    return any(
        sum(map(letters.count, common)) < share * len(letters)
        for common, share in LEAST_SHARES.items()
    )
