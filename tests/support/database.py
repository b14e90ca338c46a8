"""Reads a running installation's database from outside, with none of the product's code."""

import sqlite3
from pathlib import Path

import psycopg

UNREACHABLE = (sqlite3.OperationalError, psycopg.OperationalError)


class Database:
    def __init__(self, location):
        self.location = location
        self._connection = None

    def rows(self, query):
        try:
            return self._fetch(query)
        except UNREACHABLE:
            # The server may have been restarted since the last query.
            self.close()
            return self._fetch(query)

    def value(self, query):
        [(value,)] = self.rows(query)
        return value

    def close(self):
        if self._connection:
            self._connection.close()
        self._connection = None

    def _fetch(self, query):
        self._connection = self._connection or self._connect()
        return self._connection.execute(query).fetchall()

    def _connect(self):
        if isinstance(self.location, Path):
            return sqlite3.connect(f"{self.location.as_uri()}?mode=ro", uri=True, timeout=30)
        return psycopg.connect(self.location, autocommit=True, connect_timeout=10)
