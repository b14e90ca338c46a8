"""Which lines a reader wants, and where in the log it starts."""

import logging
from dataclasses import dataclass
from typing import Any, Self

from django.db.models import Max, QuerySet
from rest_framework import serializers

from ops.models import LogLine
from ops.streams.events import Event
from ops.telemetry.entries import CONTEXT_FIELDS
from retrieval.lookups import containing

MAX_TAIL = 5000
LEVELS = ("DEBUG", "INFO", "WARNING", "ERROR", "CRITICAL")
WHOLE_ID = 36


@dataclass(frozen=True)
class Line:
    row: LogLine
    event: Event

    @classmethod
    def of(cls, row: LogLine) -> Self:
        data = {
            "id": row.id,
            "level": logging.getLevelName(row.level),
            "message": row.message,
            "timestamp": row.created_at.isoformat(),
            **{name: getattr(row, name) or None for name in CONTEXT_FIELDS},
        }
        return cls(row, Event("log", data, row.id))


@dataclass(frozen=True)
class LogFilter:
    level: int = 0
    queue: str = ""
    job_id: str = ""
    q: str = ""

    def accepts(self, row: LogLine) -> bool:
        return (
            row.level >= self.level
            and self.queue in ("", row.queue)
            and row.job_id.startswith(self.job_id)
            and (not self.q or self.q.lower() in row.message.lower())
        )

    def rows(self) -> QuerySet[LogLine]:
        lookups = {
            "level__gte": self.level,
            "queue": self.queue,
            # A whole id is looked up in the index. The viewer shows only its start.
            "job_id" if len(self.job_id) >= WHOLE_ID else "job_id__startswith": self.job_id,
        }
        rows = LogLine.objects.filter(**{name: value for name, value in lookups.items() if value})
        return rows.filter(containing("message", self.q)) if self.q else rows


class LevelField(serializers.ChoiceField):
    def to_internal_value(self, data: Any) -> Any:
        return logging.getLevelNamesMapping().get(super().to_internal_value(data.upper()), 0)


class LogQuerySerializer(serializers.Serializer[Any]):
    level = LevelField(LEVELS, required=False, help_text="The lowest level to show.")
    queue = serializers.CharField(required=False)
    job_id = serializers.CharField(required=False)
    q = serializers.CharField(required=False, max_length=500, help_text="Part of the message.")
    tail = serializers.IntegerField(
        required=False, min_value=0, max_value=MAX_TAIL, help_text="Recent lines to send first."
    )
    last_event_id = serializers.IntegerField(
        required=False,
        min_value=0,
        help_text="Resume after this id, instead of `tail`. The Last-Event-ID header overrides it.",
    )

    def locate(self) -> tuple[LogFilter, int]:
        """The filter, and the id after which to start."""
        self.is_valid(raise_exception=True)
        asked = dict(self.validated_data)
        tail, resume_after = asked.pop("tail", 0), asked.pop("last_event_id", None)
        wanted, newest = LogFilter(**asked), newest_id()
        if resume_after is not None:
            # An id from before a restored backup may lie ahead of every line to come.
            return wanted, min(resume_after, newest)
        recent = wanted.rows().filter(id__lte=newest).order_by("-id").values_list("id", flat=True)
        return wanted, min(recent[:tail], default=newest + 1) - 1


def newest_id() -> int:
    return int(LogLine.objects.aggregate(id=Max("id", default=0))["id"])


def lines_of(rows: QuerySet[LogLine], *, limit: int) -> list[Line]:
    return [Line.of(row) for row in rows.order_by("id")[:limit]]
