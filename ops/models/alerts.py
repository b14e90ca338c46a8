from django.db import models


class Alert(models.Model):
    """A condition that holds now. It is raised once it has lasted, and deleted once it is over."""

    key = models.CharField(primary_key=True, max_length=128)
    kind = models.CharField(max_length=32)
    subject = models.CharField(max_length=64)
    first_seen_at = models.DateTimeField()
    last_seen_at = models.DateTimeField()
    raised_at = models.DateTimeField(null=True)

    class Meta:
        db_table = "alert"

    def __str__(self) -> str:
        return self.key
