from typing import Self

from django.db import models

from ingest.models.jobs import TaskAudit


class DeadLetterQuerySet(models.QuerySet["DeadLetter"]):
    def open(self) -> Self:
        return self.filter(outcome=DeadLetter.Outcome.OPEN)


class DeadLetter(models.Model):
    """A job that gave up, and why. Its attempts are in the job's events."""

    class Outcome(models.TextChoices):
        OPEN = "open"
        REPLAYED = "replayed"
        DISCARDED = "discarded"

    job = models.ForeignKey(TaskAudit, models.CASCADE, related_name="dead_letters")
    task_name = models.CharField(max_length=32)
    payload = models.JSONField()
    cause = models.CharField(max_length=64, help_text="Shared by letters that failed alike.")
    error = models.TextField()
    traceback = models.TextField(blank=True)
    outcome = models.CharField(max_length=16, choices=Outcome, default=Outcome.OPEN)
    created_at = models.DateTimeField(auto_now_add=True)
    closed_at = models.DateTimeField(null=True)

    objects = DeadLetterQuerySet.as_manager()

    class Meta:
        db_table = "dead_letter"
        constraints = [
            models.UniqueConstraint(
                fields=["job"], condition=models.Q(outcome="open"), name="one_open_letter_per_job"
            )
        ]
        indexes = [
            models.Index(fields=["outcome", "created_at"]),
            models.Index(fields=["closed_at"]),
        ]

    def __str__(self) -> str:
        return f"{self.cause}: {self.job_id}"
