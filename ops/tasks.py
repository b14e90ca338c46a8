"""Periodic work. `ops.schedule` says how often each task runs."""

from celery import shared_task

from ops import alerts, retention, samples


# These run often, so a stored result for each expired message would be only noise.
@shared_task(name="sample_queues", store_errors_even_if_ignored=False)
def sample_queues() -> None:
    samples.take()


@shared_task(name="review_alerts", store_errors_even_if_ignored=False)
def review_alerts() -> None:
    alerts.review()


@shared_task(name="purge_old_records", ignore_result=False)
def purge_old_records() -> dict[str, int]:
    return retention.purge()
