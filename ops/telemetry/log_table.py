"""Writes every process's lines to the table that the live streams read."""

from collections.abc import Sequence

from django.db import connection

from ops.streams.wake_ups import Waker
from ops.telemetry.background import BackgroundHandler
from ops.telemetry.entries import CONTEXT_FIELDS, Entry

COLUMNS = ("created_at", "level", "message", *CONTEXT_FIELDS)
# PostgreSQL hands out ids before the commit, so a reader could pass one that is yet to appear.
# Writers therefore take turns, as they do on SQLite. The number only names the lock.
TAKE_TURNS = "SELECT pg_advisory_xact_lock(7310014139); "


class LogTable(BackgroundHandler):
    def start_afresh(self) -> None:
        super().start_afresh()
        self._waker = Waker()

    def write(self, entries: Sequence[Entry]) -> None:
        insert(entries)
        self._waker.wake_readers()

    def close_output(self) -> None:
        connection.close()
        self._waker.close()


def insert(entries: Sequence[Entry]) -> None:
    """One call that commits by itself, which `bulk_create` is not.

    A parser may hold the GIL for seconds. Between a BEGIN and a COMMIT of this thread's, that
    would keep every other process from writing.
    """
    row = f"({', '.join(['%s'] * len(COLUMNS))})"
    sql = f"INSERT INTO log_line ({', '.join(COLUMNS)}) VALUES {', '.join([row] * len(entries))}"
    values = [value for entry in entries for value in _row(entry)]
    is_new = connection.connection is None
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            sql = TAKE_TURNS + sql
        elif is_new:
            # A line is not worth a disk flush under the lock that jobs need, nor a long wait.
            cursor.execute("PRAGMA synchronous=NORMAL")
            cursor.execute("PRAGMA busy_timeout=1000")
        cursor.execute(sql, values)


def _row(entry: Entry) -> tuple[str | int | None, ...]:
    created_at = connection.ops.adapt_datetimefield_value(entry.created_at)
    context = (entry.context.get(name, "") for name in CONTEXT_FIELDS)
    return created_at, entry.level, entry.message, *context
