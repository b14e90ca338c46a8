import gc
from typing import Any

from celery import current_app, signals
from celery.apps.worker import install_worker_term_handler
from django.conf import settings
from django.core.management.base import CommandParser
from django.db import close_old_connections, connection

from ingest.jobs import worker
from ingest.models import Queue
from ingest.preloading import preload
from retrieval.management.base import EagleCommand


class Command(EagleCommand):
    help = "Run the Celery worker of one queue. `up` does this for you."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("queue", type=Queue, choices=Queue.values)

    def handle(self, *args: Any, queue: Queue, **options: Any) -> None:
        self.follow_the_pool(queue)
        self.greet_the_database()
        self.load_before_forking(queue)
        current_app.worker_main(
            [
                *("--quiet", "worker", "--queues", queue, "--hostname", f"{queue}@%h"),
                *("--concurrency", str(settings.EAGLE.celery.queues.concurrency()[queue])),
                *("--without-gossip", "--without-mingle", "--without-heartbeat"),
            ]
        )

    def follow_the_pool(self, queue: Queue) -> None:
        begin_shutdown = worker.new_pool()

        def before_fork(**_: Any) -> None:
            connection.close()
            # Otherwise the collector's bookkeeping would copy every shared page.
            gc.freeze()

        def on_ready(sender: Any, **_: Any) -> None:
            # Even with --quiet, each worker would announce its shutdown.
            install_worker_term_handler(sender.controller, verbose=False)

        for signal, receiver in [
            (signals.worker_before_create_process, before_fork),
            (signals.worker_process_init, lambda **_: worker.begin(queue)),
            (signals.worker_ready, on_ready),
            (signals.task_prerun, lambda **_: close_old_connections()),
            (signals.task_postrun, lambda **_: close_old_connections()),
            (signals.worker_process_shutdown, lambda **_: worker.sign_off()),
            (signals.worker_shutting_down, lambda **_: begin_shutdown()),
        ]:
            signal.connect(receiver, weak=False)

    def load_before_forking(self, queue: Queue) -> None:
        preload(queue)
        if queue != Queue.ROUTER:
            self.load_milvus_client()
        if queue == Queue.KNOWHERE:
            from ingest.pipeline.reading import tokenizer_for

            tokenizer_for(settings.EAGLE.embedding.text.model)
