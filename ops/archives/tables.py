"""A backup's rows, as JSON that means the same on either database.

Its migrations are its version: they say which tables and columns there are, and lead from there to
any later release. So the models here are Django's historical ones.
"""

import base64
import json
from collections.abc import Callable, Collection
from datetime import date, time
from typing import Any

from django.core.management.color import no_style
from django.db import connection, connections, models
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.state import ProjectState
from pydantic import BaseModel

from ops.archives import bulk, sequences
from ops.archives.container import BadArchive
from ops.archives.reading import Reader
from ops.archives.writing import Writer
from ops.upgrades import Migration
from retrieval.bulk import ROWS_AT_ONCE, insert

# Its rows speak of processes that will be gone.
LEFT_EMPTY = {"heartbeat"}
AS_IN_JSON = (models.IntegerField, models.CharField, models.TextField)


class Table(BaseModel):
    columns: list[str]
    rows: int
    # Rows hold ids of others that are deleted, such as a session its key's: none may come again.
    last_id: int | None


def write_all(archive: Writer, migrations: Collection[Migration]) -> dict[str, Table]:
    tables = {}
    for name, model in models_at(migrations).items():
        fields = _fields(model)
        rows = model._base_manager.none() if name in LEFT_EMPTY else model._base_manager.order_by()
        values = rows.values_list(*(field.attname for field in fields.values()))
        tables[name] = Table(
            columns=list(fields),
            rows=archive.add_lines(f"tables/{name}", map(_encode, values.iterator(ROWS_AT_ONCE))),
            last_id=sequences.last_id(model),
        )
    return tables


def load_all(archive: Reader, migrations: Collection[Migration], tables: dict[str, Table]) -> None:
    """Into a database that has none of our tables."""
    executor = MigrationExecutor(connection)
    steps = executor.migration_plan(executor.loader.graph.leaf_nodes(), clean_start=True)
    plan = [step for step in steps if (step[0].app_label, step[0].name) in migrations]
    found = _models_in(executor.migrate(None, plan=plan))
    if {name: set(_fields(model)) for name, model in found.items()} != {
        name: set(table.columns) for name, table in tables.items()
    }:
        raise BadArchive("its tables are not those that its migrations make")
    with bulk.loading(found):
        # A migration may have added rows, which the backup has too.
        connection.ops.execute_sql_flush(connection.ops.sql_flush(no_style(), list(found)))
        for name, table in tables.items():
            _load(archive, found[name], table)


def models_at(migrations: Collection[Migration]) -> dict[str, type[models.Model]]:
    loader = MigrationLoader(None)
    return _models_in(loader.project_state(sorted(set(migrations) & set(loader.graph.nodes))))


def _models_in(state: ProjectState) -> dict[str, type[models.Model]]:
    every = state.apps.get_models(include_auto_created=True)
    return {m._meta.db_table: m for m in every if m._meta.managed and not m._meta.proxy}


def _fields(model: type[models.Model]) -> dict[str, Any]:
    return {str(field.column): field for field in model._meta.local_concrete_fields}


def _load(archive: Reader, model: type[models.Model], table: Table) -> None:
    name, fields = model._meta.db_table, _fields(model)
    decoders = [_decoder(fields[column]) for column in table.columns]
    rows = (
        [decode(value) for decode, value in zip(decoders, json.loads(line), strict=True)]
        for line in archive.lines(f"tables/{name}")
    )
    count = insert(name, table.columns, rows)
    if count != table.rows:
        raise BadArchive(f"it holds {count:,} of the {table.rows:,} rows of {name}")
    if table.last_id:
        sequences.continue_after(model, table.last_id)


def _spell(value: object) -> str:
    if isinstance(value, bytes | memoryview):
        return base64.b64encode(value).decode()
    return value.isoformat() if isinstance(value, date | time) else str(value)


_encode = json.JSONEncoder(default=_spell, separators=(",", ":")).encode


def _decoder(field: Any) -> Callable[[Any], Any]:
    # Not the proxy, which would look the connection up for every value.
    database = connections[connection.alias]
    if isinstance(field.target_field if field.is_relation else field, AS_IN_JSON):
        return lambda value: value
    return lambda value: field.get_db_prep_save(
        None if value is None else field.to_python(value), database
    )
