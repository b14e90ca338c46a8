"""Log files that every process appends to, and that rotate without losing a line."""

import json
import logging
import textwrap
from abc import abstractmethod
from collections.abc import Sequence
from pathlib import Path

from ops.masking import masked
from ops.telemetry.background import BackgroundHandler
from ops.telemetry.entries import Entry


class RotatingFile(BackgroundHandler):
    def __init__(self, path: Path, max_bytes: int, backups: int) -> None:
        super().__init__()
        self.path, self.max_bytes, self.backups = path, max_bytes, backups
        self._file: logging.Handler | None = None

    @abstractmethod
    def render(self, entry: Entry) -> str: ...

    def write(self, entries: Sequence[Entry]) -> None:
        self._file = self._file or self._open()
        # As one record, so that the file is locked once for the batch.
        self._file.handle(logging.makeLogRecord({"msg": "\n".join(map(self.render, entries))}))

    def close_output(self) -> None:
        file, self._file = self._file, None
        if file:
            file.close()

    def _open(self) -> logging.Handler:
        from concurrent_log_handler import ConcurrentRotatingFileHandler

        class RaisingHandler(ConcurrentRotatingFileHandler):
            def handleError(self, record: logging.LogRecord) -> None:  # noqa: N802
                raise

        self.path.parent.mkdir(parents=True, exist_ok=True)
        return RaisingHandler(
            str(self.path), maxBytes=self.max_bytes, backupCount=self.backups, encoding="utf-8"
        )


class TextFile(RotatingFile):
    def render(self, entry: Entry) -> str:
        time = entry.created_at.isoformat(timespec="milliseconds")
        context = "".join(f" {name}={value}" for name, value in entry.context.items())
        head = f"{time} {logging.getLevelName(entry.level)} {entry.logger} pid={entry.pid}{context}"
        # Indented, so that no message can pass for a line of its own.
        return f"{head}: {textwrap.indent(entry.message, '  ').lstrip()}"


class JsonLinesFile(RotatingFile):
    def render(self, entry: Entry) -> str:
        head = {"timestamp": entry.created_at.isoformat(), "event": entry.message}
        return json.dumps({**head, **entry.context, **masked(entry.fields)})
