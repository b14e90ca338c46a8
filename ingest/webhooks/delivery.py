"""The job that works off one webhook's due events, and how it comes to be started."""

from contextlib import suppress
from datetime import timedelta

from django.db import IntegrityError, transaction
from django.db.models import Exists, OuterRef
from django.utils import timezone

from ingest.jobs import creation, retries
from ingest.jobs.leases import Lease, Outcome
from ingest.models import DeadLetter, Pipeline, Status, TaskAudit
from ingest.models.jobs import TaskAuditQuerySet
from ingest.models.webhooks import Delivery, Webhook
from ingest.webhooks import sending
from retrieval.errors import TransientError


def start_jobs() -> None:
    """Beat calls it, so that an ending need do no more than write its event."""
    # The delivery log has their story. Kept, they would crowd the list of jobs.
    done = [job.pk for job in _jobs() if job.status == Status.SUCCESS]
    if done:
        delete_jobs(pk__in=done)
    has_work = Exists(Delivery.objects.due().filter(webhook=OuterRef("pk")))
    for webhook in Webhook.objects.filter(has_work):
        if job_of(webhook) is None:
            # A run beside this one may have been first.
            with suppress(IntegrityError), transaction.atomic():
                creation.start_job(Pipeline.WEBHOOK, subject=webhook.pk, name=webhook.name)


@transaction.atomic
def delete_jobs(**which: object) -> None:
    # Locked first, or a worker could add an event between the removal of the events and the job's.
    held = [job.pk for job in _jobs().filter(**which).select_for_update().order_by("pk")]
    _jobs().filter(pk__in=held).delete()


def _jobs() -> TaskAuditQuerySet:
    return TaskAudit.objects.filter(pipeline=Pipeline.WEBHOOK)


def job_of(webhook: Webhook) -> TaskAudit | None:
    """The job that its events wait for: an unfinished one, or one with an open dead letter."""
    is_dead = Exists(DeadLetter.objects.open().filter(job=OuterRef("pk")))
    jobs = _jobs().filter(subject=str(webhook.pk))
    return (jobs.unfinished() | jobs.filter(is_dead)).first()


def deliver(lease: Lease) -> Outcome:
    deliveries = Delivery.objects.filter(webhook=int(lease.job.subject)).select_related("webhook")
    while delivery := deliveries.due().order_by("due_at", "id").first():
        reply = sending.send(delivery)
        is_reachable = reply.is_accepted or reply.is_refused
        with lease.fenced():
            _record(delivery, reply)
            if is_reachable:
                lease.save_progress()
                lease.update(failures=0)
        if not is_reachable:
            message = f"Could not deliver to {delivery.webhook.host}: {reply.outcome}."
            # A receiver may ask for a longer wait, but not use up the attempts with short ones.
            wait = max(
                reply.retry_after or 0, retries.for_webhooks().wait(lease.stage.failures + 1)
            )
            raise TransientError("webhook_unreachable", message, retry_after=wait)
        lease.offer_to_give_way()
    return Outcome("Sent all that was due")


def _record(delivery: Delivery, reply: sending.Reply) -> None:
    policy, attempts, now = retries.for_webhooks(), delivery.attempts + 1, timezone.now()
    # It goes behind the others in any case, so that one event cannot keep them all waiting.
    state, due_at = Delivery.State.PENDING, now
    if reply.is_accepted:
        state = Delivery.State.DELIVERED
    elif reply.is_refused and attempts >= policy.attempts:
        state = Delivery.State.FAILED
    elif reply.is_refused:
        due_at += timedelta(seconds=policy.wait(attempts))
    Delivery.objects.filter(pk=delivery.pk).update(
        state=state, due_at=due_at, attempts=attempts, attempted_at=now, outcome=reply.outcome
    )
