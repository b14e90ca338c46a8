"""Runs one claimed stage, and records how it ended."""

from contextlib import suppress

from django.db import InterfaceError, OperationalError, close_old_connections
from django.utils.module_loading import import_string
from tenacity import retry, retry_if_exception_type, stop_after_delay, wait_fixed

from ingest.jobs import failures
from ingest.jobs.kinds import HANDLERS
from ingest.jobs.leases import GiveWay, Lease, LeaseLost


def execute(lease: Lease) -> None:
    # Whoever ended the lease has recorded why, and decides what happens next.
    with suppress(LeaseLost):
        try:
            runner = import_string(HANDLERS[lease.stage.kind].runner)
            try:
                outcome = runner(lease)
            except GiveWay:
                lease.hand_back()
            else:
                lease.finish(outcome)
        except LeaseLost:
            raise
        except Exception as error:
            _record_failure(lease, error)


@retry(
    # The database may be the very thing that failed. If it stays away, the lease lapses.
    retry=retry_if_exception_type((OperationalError, InterfaceError)),
    before_sleep=lambda _: close_old_connections(),
    wait=wait_fixed(1),
    stop=stop_after_delay(60),
    reraise=True,
)
def _record_failure(lease: Lease, error: Exception) -> None:
    with lease.fenced():
        lease.stage.refresh_from_db()
        failures.handle_error(lease.job, lease.stage, error)
