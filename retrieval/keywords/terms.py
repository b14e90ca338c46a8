"""Splits text into the terms that are indexed and looked up."""

import threading
import unicodedata
from functools import lru_cache
from itertools import pairwise

import regex
import Stemmer

MAX_TERM_LENGTH = 64
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}ー]"
TOKEN = regex.compile(
    rf"({UNSPACED}+)|(\d+(?:[.,]\d+)+|[[\p{{L}}\p{{N}}\p{{M}}]--{UNSPACED}]+)", regex.VERSION1
)
LATIN_ACCENTS = regex.compile(r"(?<=\p{Latin})\p{M}+")
THOUSANDS = regex.compile(r",(?=\d{3}(?!\d))")

_stemmer = Stemmer.Stemmer("english", maxCacheSize=0)
_stemmer_lock = threading.Lock()


def terms_of(text: str) -> list[str]:
    terms: list[str] = []
    for unspaced, word in TOKEN.findall(unicodedata.normalize("NFKC", text).casefold()):
        if word:
            terms.append(_stem(word[:MAX_TERM_LENGTH]))
        else:
            # Without spaces there are no word ends. Pairs of characters match words of any
            # length; single characters match the words that have only one.
            terms += unspaced
            terms += map("".join, pairwise(unspaced))
    return terms


@lru_cache(maxsize=50_000)
def _stem(word: str) -> str:
    plain = LATIN_ACCENTS.sub("", unicodedata.normalize("NFD", THOUSANDS.sub("", word)))
    with _stemmer_lock:
        return str(_stemmer.stemWord(plain))[:MAX_TERM_LENGTH]
