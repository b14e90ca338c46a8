from collections.abc import Callable
from typing import Any

from django.shortcuts import get_object_or_404

from ingest.models import Pipeline, Queue, Status, TaskAudit
from ingest.services import jobs
from ingest.services.dead_letters import Treated
from ops.console import activity
from ops.console.filters import JOB_STATES, SEARCHED_JOBS, JobFilter, id_starts_with
from ops.console.job_rows import rows_for, timeline_of
from ops.console.paging import page_of
from ops.console.views.base import ConsolePage
from ops.console.views.bulk import JobsAction
from retrieval.errors import Conflict, EagleError
from retrieval.models import Document, KnowledgeBase

# A job that waits out a long outage writes lines all the while.
EVENTS_SHOWN = 200


class JobList(ConsolePage):
    title = "Jobs"
    template_name = "console/jobs.html"
    live_template = "console/parts/jobs.html"
    extra_context = {
        "states": JOB_STATES,
        "kinds": Pipeline.choices,
        "queues": Queue.choices,
        "searched_jobs": SEARCHED_JOBS,
    }

    def content(self) -> dict[str, Any]:
        found = JobFilter(self.request.GET, TaskAudit.objects.listed())
        page = page_of(found.qs.prefetch_related("stages").order_by("-created_at"), self.request)
        return {"filter": found, "page": page, "rows": rows_for(page.rows)}


class JobStory(ConsolePage):
    title = "Job"
    template_name = "console/job.html"
    live_template = "console/parts/job.html"

    def content(self) -> dict[str, Any]:
        listed = TaskAudit.objects.listed().prefetch_related("stages")
        job = get_object_or_404(listed, pk=self.kwargs["job_id"])
        row, *sub_jobs = rows_for([job, *listed.filter(id_starts_with(f"{job.pk}:"))])
        parent_id, is_sub_job, _ = job.pk.partition(":")
        events = list(job.events.order_by("-id")[: EVENTS_SHOWN + 1])
        return {
            "subtitle": job.name,
            "job": job,
            "row": row,
            "timeline": timeline_of(row),
            "sub_jobs": sub_jobs,
            "parent": listed.filter(pk=parent_id).first() if is_sub_job else None,
            "events": events[:EVENTS_SHOWN][::-1],
            "has_earlier_events": len(events) > EVENTS_SHOWN,
            "dead_letter": job.dead_letters.open().first(),
            "document": Document.objects.live().filter(jobs=job).first(),
            "kb": KnowledgeBase.objects.live().filter(jobs=job).first(),
            "actions": activity.history_of(job),
        }


class Retry(JobsAction):
    verb = "Retried"

    def treat(self, *, job_ids: list[str], cause: str) -> Treated:
        failed = TaskAudit.objects.filter(status=Status.FAILED)

        def retry(job_id: str) -> None:
            # The service lets a job that is on its way pass, which would count as retried.
            if not failed.filter(pk=job_id).exists():
                raise Conflict("Only a failed job can be retried.")
            jobs.retry(job_id=job_id)

        return _each(job_ids, retry)


class Cancel(JobsAction):
    verb = "Cancelled"

    def treat(self, *, job_ids: list[str], cause: str) -> Treated:
        def cancel(job_id: str) -> None:
            # The service lets a cancelled job pass, which would count as cancelled again.
            if TaskAudit.objects.filter(pk=job_id, cancelled=True).exists():
                raise Conflict("The job was already cancelled.")
            jobs.cancel(job_id=job_id)

        return _each(job_ids, cancel)


def _each(job_ids: list[str], service: Callable[[str], object]) -> Treated:
    treated = Treated()
    for job_id in job_ids:
        try:
            service(job_id)
        except EagleError as refusal:
            treated.skipped[job_id] = str(refusal)
        else:
            treated.job_ids.append(job_id)
    return treated
