"""Follows the life of Celery's processes."""

import logging
from typing import Any

from celery import signals

from ops.telemetry import background, tracing

logger = logging.getLogger(__name__)


def connect() -> None:
    signals.worker_ready.connect(_log_worker_start)
    signals.beat_init.connect(_log_beat_start)
    signals.worker_process_shutdown.connect(_flush)


def _log_worker_start(sender: Any, **_: Any) -> None:
    queue = sender.hostname.partition("@")[0]
    logger.info("The worker on %s has started", queue, extra={"queue": queue})


def _log_beat_start(**_: Any) -> None:
    logger.info("Beat has started")


def _flush(**_: Any) -> None:
    """A process of the pool ends by `os._exit`, which runs no exit handler."""
    tracing.flush()
    background.flush_all()
