import ctypes
import gc
import multiprocessing
import os
from typing import Any

from celery import current_app, signals
from django.conf import settings
from django.core.management.base import CommandParser
from django.utils.module_loading import import_string

from ingest.jobs import worker
from ingest.jobs.kinds import HANDLERS
from ingest.models import Queue
from retrieval.management.base import EagleCommand


class Command(EagleCommand):
    help = "Run the Celery worker of one queue. `up` does this for you."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("queue", type=Queue, choices=Queue.values)

    def handle(self, *args: Any, queue: Queue, **options: Any) -> None:
        def on_process_start(**_: Any) -> None:
            worker.start_heartbeat(queue)

        def on_process_end(**_: Any) -> None:
            worker.sign_off()

        def on_shutdown(**_: Any) -> None:
            worker.shutting_down.value = True

        # One for each pool: that of the import is shared by all that `up` has forked.
        worker.shutting_down = multiprocessing.RawValue(ctypes.c_bool, False)
        signals.worker_process_init.connect(on_process_start)
        signals.worker_process_shutdown.connect(on_process_end)
        signals.worker_shutting_down.connect(on_shutdown)
        self.greet_the_database()
        self.load_before_forking(queue)
        current_app.worker_main(
            [
                *("--quiet", "worker", "--queues", queue, "--hostname", f"{queue}@%h"),
                *("--concurrency", str(settings.EAGLE.celery.queues.concurrency()[queue])),
                *("--without-gossip", "--without-mingle", "--without-heartbeat"),
            ]
        )

    def load_before_forking(self, queue: Queue) -> None:
        """The pool's processes then share one copy, and a replacement is ready at once."""
        for handler in HANDLERS.values():
            if handler.queue == queue:
                import_string(handler.runner)
        if queue != Queue.ROUTER:
            self.load_milvus_client()
        if queue == Queue.KNOWHERE:
            from ingest.pipeline.reading import tokenizer_for

            tokenizer_for(settings.EAGLE.embedding.text.model)
        # Otherwise the collector's bookkeeping would copy every shared page.
        os.register_at_fork(before=gc.freeze)
