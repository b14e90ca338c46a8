from typing import Any

from django.db.models import Count, Max, Min

from ingest.models import DeadLetter
from ingest.services import dead_letters
from ingest.services.dead_letters import Treated
from ops.console.filters import DeadLetterFilter
from ops.console.paging import page_of
from ops.console.views.base import ConsolePage
from ops.console.views.bulk import JobsAction

MOST_AT_ONCE = 1000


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


class DeadLetterAction(JobsAction):
    treatment: dead_letters.Treatment

    def treat(self, *, job_ids: list[str], cause: str) -> Treated:
        # The newest letter that the page showed: what came later was not confirmed.
        shown = self.request.GET.get("up_to", "")
        return dead_letters.treat(
            self.treatment,
            job_ids=job_ids,
            cause=cause,
            up_to_id=int(shown[:18]) if shown.isdecimal() else None,
            at_most=MOST_AT_ONCE,
        )


class Replay(DeadLetterAction):
    verb = "Replayed"
    treatment = staticmethod(dead_letters.replay)


class Discard(DeadLetterAction):
    verb = "Discarded"
    treatment = staticmethod(dead_letters.discard)
