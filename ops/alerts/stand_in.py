"""Reviews alerts from the web process whenever beat's tasks have stopped coming.

They need beat, the broker and a worker, whose outages deserve an alert as much as any.
"""

import logging
import threading
import time

from django.db import Error as DatabaseError
from django.db import connection
from django.utils import timezone

from ops import alerts, samples

logger = logging.getLogger(__name__)

OVERDUE_AFTER = 1.25 * samples.INTERVAL


def start() -> None:
    threading.Thread(target=_keep_watch, name="alerts", daemon=True).start()


def review_if_nobody_does() -> None:
    last_sample = samples.last_taken_at()
    if last_sample is None or timezone.now() - last_sample > OVERDUE_AFTER:
        alerts.review()


def _keep_watch() -> None:
    while True:
        time.sleep(alerts.INTERVAL.seconds)
        try:
            review_if_nobody_does()
        except DatabaseError as error:
            logger.error("Alert: the database is down, so no notification can be stored: %s", error)
        except Exception:
            logger.exception("Could not review alerts")
        finally:
            connection.close()
