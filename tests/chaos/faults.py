"""The faults, and how often each is dealt. They overlap: none waits for its job to recover."""

import uuid
from collections import Counter
from contextlib import suppress
from threading import Timer

import psutil
import redis
from celery import Celery

from tests.support import harm
from tests.support.servers import listens
from tests.support.waiting import eventually

# Weights follow cost: a worker is replaced by a fork, but a whole stack is slow to start.
EMBEDDED = {
    "kill_busy_worker": 58,
    "kill_any_worker": 30,
    "kill_service": 18,
    "kill_supervisor": 1,
    "kill_everything": 2,
    "freeze_busy_worker": 16,
    "freeze_any_process": 8,
    "wipe_milvus": 6,
    "drop_messages": 25,
    "duplicate_messages": 36,
}
CLUSTER = EMBEDDED | {"restart_redis": 14, "restart_postgres": 10, "restart_s3": 6}
MESSAGES = [
    ("ingest_router", "router_queue"),
    ("knowhere_parse", "knowhere_queue"),
    ("housekeeping", "ops_queue"),
    ("reconcile", "ops_queue"),
    ("watch_indexes", "ops_queue"),
]
# The reconciler looks every 2 s, and then the next worker needs a moment.
SECONDS_PAST_THE_LEASE = 4


def shuffled_deck(weights, count, rng):
    """Every kind once, then each in proportion, so that no seed leaves a kind out."""
    deck = Counter(list(weights)[:count])
    while deck.total() < count:
        deck[min(weights, key=lambda kind: (deck[kind] + 0.5) / weights[kind])] += 1
    return rng.sample(list(deck.elements()), count)


class Faults:
    """A method for each kind. It is given the worker that is running a stage just now."""

    def __init__(self, stack, rng):
        self.stack, self.rng = stack, rng
        self.deck_weights = CLUSTER if stack.postgres else EMBEDDED
        self._thaws = []
        # In turns, so that a long run reaches every service.
        self._services = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for thaw in self._thaws:
            thaw.join()

    def kill_busy_worker(self, busy):
        harm.kill(busy)

    def kill_any_worker(self, busy):
        pools = filter(None, map(self.stack.service, harm.QUEUES))
        harm.kill(self.rng.choice([child for pool in pools for child in pool.children()] or [busy]))

    def kill_service(self, busy):
        service = None
        while not service:
            self._services = self._services or self.rng.sample(harm.SERVICES, len(harm.SERVICES))
            service = self.stack.service(self._services.pop())
        harm.kill(service)

    def kill_supervisor(self, busy):
        supervisor, *others = self.stack.processes()
        harm.kill(supervisor)
        harm.wait_until_gone(others)
        self._start_again()

    def kill_everything(self, busy):
        # Frozen first, so that none starts another process that the list would lack.
        self.stack.processes()[0].suspend()
        for process in self.stack.processes():
            with suppress(psutil.NoSuchProcess):
                process.suspend()
        harm.kill(*self.stack.processes())
        if self.stack.postgres:
            self.restart_postgres(busy)
            self.restart_redis(busy)
        self._start_again()

    def freeze_busy_worker(self, busy):
        self._freeze(busy)

    def freeze_any_process(self, busy):
        self._freeze(self.rng.choice(self.stack.processes()))

    def wipe_milvus(self, busy):
        harm.wipe_milvus(self.stack)

    def drop_messages(self, busy):
        if self.stack.redis:
            with redis.Redis.from_url(self.stack.redis.url) as client:
                client.flushall()
        for message in (self.stack.data_dir / "broker").glob("*.msg"):
            message.unlink(missing_ok=True)

    def duplicate_messages(self, busy):
        with self._publisher() as celery:
            for task, queue in MESSAGES:
                task_id = str(uuid.uuid4())
                for _ in range(3):
                    celery.send_task(task, queue=queue, task_id=task_id)

    def restart_redis(self, busy):
        self.stack.redis.stop()
        self.stack.redis.start()

    def restart_postgres(self, busy):
        self.stack.postgres.stop()
        self.stack.postgres.start()

    def restart_s3(self, busy):
        self.stack.s3.stop()
        self.stack.s3.start()

    def _freeze(self, process):
        def thaw():
            with suppress(psutil.NoSuchProcess):
                process.resume()

        process.suspend()
        timer = Timer(self.stack.settings["celery__lease_seconds"] + SECONDS_PAST_THE_LEASE, thaw)
        self._thaws.append(timer)
        timer.start()

    def _start_again(self):
        self.stack.process.wait()
        self.stack.start(wait=False)
        # However slow a start is, it must not be taken for stuck work.
        eventually(lambda: listens(self.stack.port), seconds=600)

    def _publisher(self):
        celery = Celery(set_as_current=False, fixups=[])
        if self.stack.redis:
            celery.conf.broker_url = self.stack.redis.url
        else:
            folder = str(self.stack.data_dir / "broker")
            celery.conf.update(
                broker_url="filesystem://localhost",
                broker_transport="eagle_site.broker:Transport",
                broker_transport_options={"data_folder_in": folder, "data_folder_out": folder},
            )
        return celery
