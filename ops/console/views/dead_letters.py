from typing import Any

from django.db.models import Count, Max, Min

from ingest.models import DeadLetter
from ingest.services import dead_letters
from ingest.services.dead_letters import Treated
from ops.console.filters import DeadLetterFilter
from ops.console.paging import page_of
from ops.console.views.base import ConsolePage
from ops.console.views.bulk import JobsAction


class DeadLetterList(ConsolePage):
    title = "Dead letters"
    template_name = "console/dead_letters.html"
    live_template = "console/parts/dead_letters.html"

    def content(self) -> dict[str, Any]:
        letters = DeadLetter.objects.open().defer("traceback")
        causes = list(
            letters.values("cause")
            .annotate(count=Count("*"), since=Min("created_at"), latest_id=Max("id"))
            .order_by("-count", "cause")
        )
        latest = DeadLetter.objects.in_bulk([cause["latest_id"] for cause in causes])
        shown = DeadLetterFilter(self.request.GET, letters).qs
        return {
            "causes": [cause | {"latest": latest.get(cause["latest_id"])} for cause in causes],
            "page": page_of(shown.select_related("job").order_by("-created_at"), self.request),
        }


class Replay(JobsAction):
    verb = "Replayed"

    def treat(self, *, job_ids: list[str], cause: str) -> Treated:
        return dead_letters.treat(dead_letters.replay, job_ids=job_ids, cause=cause)


class Discard(JobsAction):
    verb = "Discarded"

    def treat(self, *, job_ids: list[str], cause: str) -> Treated:
        return dead_letters.treat(dead_letters.discard, job_ids=job_ids, cause=cause)
