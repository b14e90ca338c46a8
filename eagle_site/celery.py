import logging
import os
import sys
import warnings

from celery import Celery, signals
from django.conf import settings

from ops.telemetry import workers

# Celery would run Django's checks, and with them load every view into every worker.
os.environ.setdefault("CELERY_SKIP_CHECKS", "1")
# While this signal has a receiver, Celery leaves logging as Django has set it up.
signals.setup_logging.connect(lambda **_: None, weak=False)
# Each of the four workers would say so at length, although none ever unpickles a message.
warnings.filterwarnings("ignore", "You're running the worker with superuser privileges")
# Said whenever the broker goes away, although the setting that it asks about is set.
warnings.filterwarnings("ignore", r"\s*In Celery 5.1 we introduced an optional breaking change")
# A process that ends itself to stop a stage, after a cancel or at shutdown, has not failed.
logging.getLogger("celery.worker.request").addFilter(
    lambda record: "prematurely: exitcode 0 " not in record.getMessage()
)

workers.connect()


@signals.import_modules.connect
def import_the_tasks_of_plugins(**_: object) -> None:
    from retrieval.plugins.host import host

    host()


_import_path = sys.path.copy()
app = Celery("eagle_rag")
# Celery has put the working folder first, where a user's ingest.py would take the place of ours.
sys.path[:] = _import_path
app.conf.update(settings.CELERY)
app.set_default()
app.autodiscover_tasks(["ingest", "ops"])
