"""What an administrator can do to webhooks."""

from typing import Any

from django.db import transaction
from django.utils import timezone

from ingest.models import Delivery, Stage, Webhook
from ingest.models.webhooks import new_secret
from ingest.services import dead_letters
from ingest.webhooks import delivery, events

TEST_EVENT = "webhook.test"


def create_webhook(*, name: str, url: str, event_types: list[str]) -> Webhook:
    return Webhook.objects.create(name=name, url=url, event_types=event_types)


def update_webhook(*, webhook: Webhook, **changes: Any) -> None:
    """Events that still wait go to the new address."""
    Webhook.objects.filter(pk=webhook.pk).update(**changes)
    _try_again_now(webhook)


def replace_secret(*, webhook: Webhook) -> None:
    update_webhook(webhook=webhook, secret=new_secret())


@transaction.atomic
def delete_webhook(*, webhook: Webhook) -> None:
    delivery.delete_jobs(subject=str(webhook.pk))
    Webhook.objects.filter(pk=webhook.pk).delete()


def send_test(*, webhook: Webhook) -> None:
    events.address([webhook], TEST_EVENT, {"name": webhook.name})
    _try_again_now(webhook)


def resend(*, webhook: Webhook, delivery_id: int | None = None) -> int:
    """One event or else all that failed, each with its old id and a fresh set of attempts."""
    chosen = {"state": Delivery.State.FAILED} if delivery_id is None else {"pk": delivery_id}
    count = webhook.deliveries.filter(**chosen).update(
        state=Delivery.State.PENDING, attempts=0, due_at=timezone.now()
    )
    _try_again_now(webhook)
    return count


def _try_again_now(webhook: Webhook) -> None:
    """Whoever acts on a webhook has probably mended it, and should not wait an hour to see."""
    if (job := delivery.job_of(webhook)) is None:
        return
    if job.is_finished:
        dead_letters.treat(dead_letters.replay, job_ids=[job.pk])
    else:
        job.stages.filter(state=Stage.State.DELAYED).update(due_at=timezone.now())
