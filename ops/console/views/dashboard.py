from collections import defaultdict
from datetime import timedelta
from typing import Any

from django.http import Http404, HttpRequest, JsonResponse
from django.utils import timezone
from django.views.decorators.http import require_safe
from django.views.generic import TemplateView

from ingest.models import Heartbeat, Queue, Stage
from ingest.services.jobs import PAUSABLE
from ops import queues, samples
from ops.console import counts, problems
from ops.console.views.base import ConsolePage
from ops.health.report import State, check_health

SPANS = {"hour": timedelta(hours=1), "day": timedelta(days=1), "week": timedelta(weeks=1)}


class Dashboard(ConsolePage):
    title = "Dashboard"
    template_name = "console/dashboard.html"
    live_template = "console/parts/queues.html"

    def content(self) -> dict[str, Any]:
        live = {
            "queues": queues.snapshot(),
            "dead_letters": queues.dead_letters(),
            "pausable": PAUSABLE,
            "pools": _pools(),
        }
        if self.is_refresh:
            return live
        return live | {"spans": SPANS, "problems": problems.find(counts.current(), report=None)}


class Health(ConsolePage):
    """Fetched after the dashboard has appeared, since a probe may take seconds to give up."""

    title = "Health"
    template_name = live_template = "console/parts/health.html"

    def content(self) -> dict[str, Any]:
        report = check_health()
        findings = report.dependencies.items()
        return {
            "problems": problems.find(counts.current(), report),
            "in_use": {name: f for name, f in findings if f.status != State.UNKNOWN},
            "unused": {name: f for name, f in findings if f.status == State.UNKNOWN},
        }


class Counts(TemplateView):
    template_name = "console/parts/counts.html"


@require_safe
def depths(request: HttpRequest, span: str) -> JsonResponse:
    """The chart's points, with times in milliseconds as JavaScript counts them."""
    if span not in SPANS:
        raise Http404
    now = timezone.now()
    return JsonResponse(
        {
            "from": (now - SPANS[span]).timestamp() * 1000,
            "to": now.timestamp() * 1000,
            "series": {
                name: [{"x": moment.timestamp() * 1000, "y": depth} for moment, depth in points]
                for name, points in samples.series(SPANS[span]).items()
            },
        }
    )


def _pools() -> list[dict[str, Any]]:
    """Each queue's live workers, and the stages that are running on it."""
    workers, running = defaultdict(list), defaultdict(list)
    for heartbeat in Heartbeat.objects.alive().order_by("name"):
        workers[heartbeat.role].append(heartbeat.name)
    for stage in Stage.objects.running().select_related("job").order_by("started_at"):
        running[stage.queue].append(stage)
    return [
        {
            "queue": queue,
            "workers": workers[queue],
            "running": running[queue],
            "idle": sorted(set(workers[queue]) - {stage.worker for stage in running[queue]}),
        }
        for queue in Queue.values
    ]
