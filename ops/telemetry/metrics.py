"""What Prometheus scrapes. All but the requests is read from SQL then, so workers keep no count."""

from collections.abc import Iterator, Mapping
from datetime import timedelta

from django.db import Error as DatabaseError
from django.db.models import Count
from prometheus_client import CollectorRegistry, Histogram, Metric, ProcessCollector
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from ingest.models import Status, TaskAudit
from ops import queues
from ops.health.report import State, check_health
from ops.models import Alert
from retrieval import files

QUEUE_GAUGES = {
    "depth": "Stages that wait, retries included.",
    "running": "Stages that a worker holds.",
    "retrying": "Stages held back after a failed attempt or by an outage.",
    "workers": "Worker processes that are alive.",
    "paused": "1 if the queue is paused.",
    "per_minute": "Stages finished a minute, over the last five.",
}


class InstallationCollector(Collector):
    def collect(self) -> Iterator[Metric]:
        yield from _dependencies()
        try:
            yield from _work()
        except DatabaseError:
            # The scrape is still worth having: its probes say that the database is down.
            return


def _dependencies() -> Iterator[Metric]:
    findings = check_health().dependencies.items()
    up = {name: it.status == State.UP for name, it in findings if it.status != State.UNKNOWN}
    yield _gauge("dependency_up", "1 if its probe passes.", "dependency", up)
    yield GaugeMetricFamily("eagle_disk_free_bytes", "In the data folder.", files.free_bytes())


def _work() -> Iterator[Metric]:
    snapshot = queues.snapshot()
    for name, meaning in QUEUE_GAUGES.items():
        values = {queue.name: getattr(queue, name) for queue in snapshot}
        yield _gauge(f"queue_{name}", meaning, "queue", values)
    waits = {queue.name: (queue.oldest_wait or timedelta(0)).total_seconds() for queue in snapshot}
    yield _gauge("queue_oldest_wait_seconds", "The longest wait so far.", "queue", waits)
    yield GaugeMetricFamily("eagle_dead_letters", "Open dead letters.", queues.dead_letters().depth)
    jobs = dict(TaskAudit.objects.values_list("status").annotate(count=Count("*")))
    yield _gauge("jobs", "Jobs on record.", "status", dict.fromkeys(Status.values, 0) | jobs)
    raised = Alert.objects.exclude(raised_at=None).values_list("key", flat=True)
    yield _gauge("alert", "1 while an alert is raised.", "key", dict.fromkeys(raised, 1))


def _gauge(name: str, meaning: str, label: str, values: Mapping[str, float]) -> Metric:
    gauge = GaugeMetricFamily(f"eagle_{name}", meaning, labels=[label])
    for label_value, value in values.items():
        gauge.add_metric([label_value], value)
    return gauge


REGISTRY = CollectorRegistry()
REGISTRY.register(InstallationCollector())
ProcessCollector(registry=REGISTRY)
REQUEST_SECONDS = Histogram(
    "eagle_http_request_duration_seconds",
    "From a request's arrival in Django until its response begins.",
    ["method", "view", "status"],
    registry=REGISTRY,
)
