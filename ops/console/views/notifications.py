from typing import Any

from ingest.models import Notification, TaskAudit
from ops.console import activity
from ops.console.filters import NotificationFilter
from ops.console.paging import page_of
from ops.console.views.base import Action, ConsolePage
from retrieval.wording import counted


class NotificationList(ConsolePage):
    title = "Notifications"
    template_name = "console/notifications.html"
    live_template = "console/parts/notifications.html"
    extra_context = {"tabs": {"unread": "Unread"}}

    def content(self) -> dict[str, Any]:
        found = NotificationFilter(self.request.GET, Notification.objects.order_by("-id")).qs
        page = page_of(found, self.request)
        jobs = TaskAudit.objects.listed().filter(pk__in=[note.job_id for note in page.rows])
        return {"page": page, "listed_job_ids": set(jobs.values_list("pk", flat=True))}


class MarkRead(Action):
    def act(self, **kwargs: Any) -> None:
        """One notification or, where the URL names none, all."""
        if marked := Notification.objects.filter(**kwargs).mark_read():
            activity.record(self.request, "Marked as read", counted(marked, "notification"))
