from typing import Any

from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import User

from ingest.models import TaskAudit
from ops.console.filters import ActivityFilter
from ops.console.paging import page_of
from ops.console.views.base import ConsolePage


class ActivityList(ConsolePage):
    title = "Activity"
    template_name = "console/activity.html"

    def content(self) -> dict[str, Any]:
        entries = LogEntry.objects.select_related("user", "content_type").order_by("-id")
        page = page_of(ActivityFilter(self.request.GET, entries).qs, self.request)
        jobs = TaskAudit.objects.listed().filter(pk__in=[entry.object_id for entry in page.rows])
        return {
            "page": page,
            "listed_job_ids": set(jobs.values_list("pk", flat=True)),
            "usernames": User.objects.order_by("username").values_list("username", flat=True),
        }
