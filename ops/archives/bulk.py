"""Readies empty tables for a great many rows."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from django.db import connection, transaction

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
