"""A chunk as HTML. Nothing that a document holds is ever taken as markup."""

import re

from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt

from retrieval.keywords.terms import TOKEN, terms_of
from retrieval.models import Chunk

# With every other rule off, links and images stay text, and HTML is escaped.
_tables = MarkdownIt("zero").enable(["table", "escape"])
_TAG_OR_ENTITY = re.compile(r"(<[^>]*>|&#?\w+;)")
# Shorter words are marked only if they hold a digit, or every "the" and "of" would be.
MIN_MARKED_LETTERS = 4


def render(chunk: Chunk, query: str = "") -> SafeString:
    if chunk.kind == Chunk.Kind.TABLE:
        html: str = _tables.render(chunk.content)
    else:
        html = format_html("<p>{}</p>", chunk.content)
    wanted = {term for word in query.split() if _is_telling(word) for term in terms_of(word)}
    if not wanted:
        return mark_safe(html)
    pieces = _TAG_OR_ENTITY.split(html)
    pieces[::2] = [_mark(text, wanted) for text in pieces[::2]]
    return mark_safe("".join(pieces))


def _is_telling(word: str) -> bool:
    return len(word) >= MIN_MARKED_LETTERS or not (word.isascii() and word.isalpha())


def _mark(text: str, wanted: set[str]) -> str:
    def marked(word: str) -> str:
        return f"<mark>{escape(word)}</mark>" if wanted.issuperset(terms_of(word)) else word

    return str(TOKEN.sub(lambda token: marked(token[0]), text))
