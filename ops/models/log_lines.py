import logging

from django.db import models
from django.utils import timezone


class LogLine(models.Model):
    """A line that some process logged. Ids commit in order, so one id is a reader's place."""

    created_at = models.DateTimeField(default=timezone.now)
    level = models.PositiveSmallIntegerField(default=logging.INFO)
    message = models.TextField()
    job_id = models.TextField(blank=True)
    queue = models.TextField(blank=True)
    request_id = models.TextField(blank=True)
    trace_id = models.TextField(blank=True)

    class Meta:
        db_table = "log_line"
        # One job's log.
        indexes = [models.Index(fields=["job_id", "id"])]

    def __str__(self) -> str:
        return self.message
