from celery import Celery, current_app

import ingest.tasks  # noqa: F401
import ops.tasks  # noqa: F401
from ops.schedule import SECONDS_BETWEEN_RUNS, Scheduler
from tests.support.servers import free_port


def test_everything_scheduled_is_a_task():
    assert SECONDS_BETWEEN_RUNS.keys() <= current_app.tasks.keys()


def test_an_outage_of_the_broker_is_logged_once(transactional_db, caplog):
    app = Celery(broker=f"redis://127.0.0.1:{free_port()}", set_as_current=False)
    app.conf.update(task_publish_retry=False, broker_transport_options={"max_retries": 0})
    scheduler = Scheduler(app)

    for _ in range(3):
        scheduler.apply_entry(scheduler.schedule["reconcile"])

    assert caplog.text.count("Beat cannot send its tasks") == 1
