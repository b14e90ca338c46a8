"""Inserts plain rows in each database's quickest way, where model instances would cost too much."""

from collections.abc import Iterable, Sequence
from typing import Any

from django.db import connection
from more_itertools import chunked, countable

ROWS_AT_ONCE = 500


def insert(table: str, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> int:
    """Give their number."""
    quote = connection.ops.quote_name
    target = f"{quote(table)} ({', '.join(map(quote, columns))})"
    counter = countable(rows)
    with connection.cursor() as cursor, connection.wrap_database_errors:
        if connection.vendor == "sqlite":
            blanks = ", ".join(["%s"] * len(columns))
            # Given all of them, Django would keep each in memory until the last.
            for batch in chunked(counter, ROWS_AT_ONCE):
                cursor.executemany(f"INSERT INTO {target} VALUES ({blanks})", batch)
        else:
            with cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for row in counter:
                    copy.write_row(row)
    return counter.items_seen
