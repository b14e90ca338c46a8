from datetime import datetime, timedelta
from typing import Self

from django.conf import settings
from django.db import models
from django.utils import timezone


class HeartbeatQuerySet(models.QuerySet["Heartbeat"]):
    def alive(self) -> Self:
        return self.filter(seen_at__gt=Heartbeat.cutoff())


class Heartbeat(models.Model):
    """A sign of life from one worker process, or from beat."""

    BEAT = "beat"

    name = models.CharField(primary_key=True, max_length=255, help_text="host:pid")
    role = models.CharField(max_length=32, help_text="The queue that it serves, or beat.")
    started_at = models.DateTimeField(auto_now_add=True)
    seen_at = models.DateTimeField()

    objects = HeartbeatQuerySet.as_manager()

    class Meta:
        db_table = "heartbeat"

    def __str__(self) -> str:
        return self.name

    @staticmethod
    def record(name: str, role: str) -> None:
        Heartbeat.objects.bulk_create(
            [Heartbeat(name=name, role=role, seen_at=timezone.now())],
            update_conflicts=True,
            unique_fields=["name"],
            update_fields=["role", "seen_at"],
        )

    @staticmethod
    def interval() -> float:
        return settings.EAGLE.celery.lease_seconds / 3

    @staticmethod
    def cutoff() -> datetime:
        return timezone.now() - timedelta(seconds=settings.EAGLE.celery.lease_seconds)
