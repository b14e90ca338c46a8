from typing import Self

from django.db import models


class NotificationQuerySet(models.QuerySet["Notification"]):
    def unread(self) -> Self:
        # `read=False` becomes `NOT read`, for which SQLite uses no index.
        return self.filter(read__in=[False])

    def mark_read(self) -> int:
        return self.unread().update(read=True)


class Notification(models.Model):
    type = models.CharField(max_length=32)
    title = models.TextField()
    body = models.TextField(blank=True)
    kb_name = models.CharField("knowledge base", max_length=64, blank=True)
    job_id = models.CharField(max_length=64, blank=True)
    read = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    objects = NotificationQuerySet.as_manager()

    class Meta:
        db_table = "notification"
        indexes = [models.Index(fields=["read", "id"])]

    def __str__(self) -> str:
        return self.title
