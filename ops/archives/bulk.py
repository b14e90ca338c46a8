"""Fills empty tables in each database's quickest way."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.db import connection, transaction
from more_itertools import chunked, countable

ROWS_AT_ONCE = 500
# How to drop, and how to make again, the foreign keys and plain indexes of some tables.
KEYS_AND_INDEXES = """
    SELECT format('ALTER TABLE %%s DROP CONSTRAINT %%I', conrelid::regclass, conname),
        format('ALTER TABLE %%s ADD CONSTRAINT %%I ', conrelid::regclass, conname)
        || pg_get_constraintdef(oid)
    FROM pg_constraint WHERE contype = 'f' AND conrelid = ANY(%(tables)s::regclass[])
    UNION ALL
    SELECT 'DROP INDEX ' || indexrelid::regclass, pg_get_indexdef(indexrelid)
    FROM pg_index WHERE NOT indisunique AND indrelid = ANY(%(tables)s::regclass[])
"""


@contextmanager
def loading(tables: Iterable[str]) -> Iterator[None]:
    """A transaction that takes rows in any order, and checks their foreign keys at its end."""
    with connection.constraint_checks_disabled(), transaction.atomic():
        if connection.vendor == "sqlite":
            yield
            connection.check_constraints()
        else:
            with _indexed_afterwards([connection.ops.quote_name(name) for name in tables]):
                yield


def insert(table: str, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> int:
    """Give their number. Not bulk_create, which would stamp every row with the present time."""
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


@contextmanager
def _indexed_afterwards(tables: list[str]) -> Iterator[None]:
    """One pass over a full table costs far less than a step for each row."""
    # A table cannot be altered while the check of a row that a migration added is pending.
    connection.check_constraints()
    with connection.cursor() as cursor:
        cursor.execute(KEYS_AND_INDEXES, {"tables": tables})
        statements = cursor.fetchall()
        for drop, _ in statements:
            cursor.execute(drop)
        yield
        # Or the first queries would be planned for empty tables.
        cursor.execute(f"ANALYZE {', '.join(tables)}")
        for _, create in statements:
            cursor.execute(create)
