"""What a worker does, one step at a time."""

from ingest.jobs import failures, leases
from ingest.models import Queue


def claim(queue=Queue.ROUTER):
    return leases.claim(queue, worker="test")


def fail(lease, error):
    with lease.fenced():
        failures.handle_error(lease.job, lease.stage, error)


def reloaded(row):
    return type(row).objects.get(pk=row.pk)
