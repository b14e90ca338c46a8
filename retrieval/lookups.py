import re

from django.db.models import Q


def containing(field: str, text: str) -> Q:
    """Like `icontains`, which on SQLite ignores the case of ASCII letters only."""
    if all(letter.isascii() or letter.lower() == letter.upper() for letter in text):
        return Q(**{f"{field}__icontains": text})
    return Q(**{f"{field}__iregex": re.escape(text)})
