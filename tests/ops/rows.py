"""Jobs, stages and dead letters with the times that a test needs."""

import uuid
from datetime import timedelta

from django.utils import timezone

from ingest.models import DeadLetter, Queue, Stage, TaskAudit


def ago(seconds):
    return None if seconds is None else timezone.now() - timedelta(seconds=seconds)


def job(**fields):
    return TaskAudit.objects.create(pipeline="router", subject=uuid.uuid4(), name="a.txt", **fields)


def stages(count=1, state="queued", *, due=0, started=None, finished=None, **fields):
    """Times are in seconds ago."""
    times = {"due_at": ago(due), "started_at": ago(started), "finished_at": ago(finished)}
    fields = {"queue": Queue.KNOWHERE, "kind": Stage.Kind.PARSE, "rank": 0, **times, **fields}
    return [Stage.objects.create(job=job(), state=state, **fields) for _ in range(count)]


def dead_letters(count=1, *, created=0, closed=None, of=None):
    for _ in range(count):
        letter = DeadLetter.objects.create(job=of or job(status="failed"), payload={})
        DeadLetter.objects.filter(pk=letter.pk).update(
            created_at=ago(created),
            closed_at=ago(closed),
            outcome="open" if closed is None else "replayed",
        )
