"""Celery and its broker."""

from typing import Any

from eagle_site.settings.base import DATA_DIR, EAGLE

CELERY: dict[str, Any] = {
    "task_acks_late": True,
    "task_reject_on_worker_lost": True,
    "worker_prefetch_multiplier": 1,
    "task_soft_time_limit": EAGLE.celery.soft_time_limit,
    "task_time_limit": EAGLE.celery.time_limit,
    "task_default_queue": "ops_queue",
    "task_ignore_result": True,
    "task_store_errors_even_if_ignored": True,
    "result_backend": "django-db",
    "result_extended": True,
    # ops purges them itself, in transactions short enough for SQLite.
    "result_expires": None,
    # A message is only a wake-up: one that cannot be sent at once is left to the reconciler.
    "task_publish_retry": False,
    "broker_connection_timeout": 1,
    "broker_connection_max_retries": None,
    "worker_cancel_long_running_tasks_on_connection_loss": False,
    "worker_enable_remote_control": False,
    "worker_proc_alive_timeout": 30,
    # Celery would close the database around every task, whatever CONN_MAX_AGE says.
    "CELERY_DB_REUSE_MAX": 1000,
    "beat_scheduler": "ops.schedule:Scheduler",
}
if EAGLE.celery.broker_url:
    CELERY["broker_url"] = EAGLE.celery.broker_url
    CELERY["broker_transport_options"] = {
        "socket_connect_timeout": 1,
        "socket_timeout": 2,
        "max_retries": 0,
        # Acknowledge in memory. An ack that fails in Redis keeps its prefetch slot for good,
        # and a worker with no slot left neither reads nor notices that it should reconnect.
        "ack_emulation": False,
    }
else:
    CELERY["broker_url"] = "filesystem://localhost"
    CELERY["broker_transport"] = "eagle_site.broker:Transport"
    CELERY["broker_transport_options"] = {
        "data_folder_in": str(DATA_DIR / "broker"),
        "data_folder_out": str(DATA_DIR / "broker"),
        "polling_interval": 1,
    }
