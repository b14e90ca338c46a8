from django.db import models
from django.utils import timezone


class MetricSample(models.Model):
    """The greatest depth of each queue since the sample before.

    A column for each queue and not a row, so that a week's chart reads a fifth as many.
    """

    SERIES = ("router_queue", "knowhere_queue", "pixelrag_queue", "ops_queue", "dead_letters")

    taken_at = models.DateTimeField(default=timezone.now, db_index=True)
    router_queue = models.PositiveIntegerField(default=0)
    knowhere_queue = models.PositiveIntegerField(default=0)
    pixelrag_queue = models.PositiveIntegerField(default=0)
    ops_queue = models.PositiveIntegerField(default=0)
    dead_letters = models.PositiveIntegerField(default=0)

    class Meta:
        db_table = "metric_sample"

    def __str__(self) -> str:
        return self.taken_at.isoformat()
