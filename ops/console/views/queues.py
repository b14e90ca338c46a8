from typing import Any

from django.contrib import messages

from ingest.services import jobs
from ops.console import activity
from ops.console.views.base import Action


class Pause(Action):
    def act(self, **kwargs: Any) -> None:
        queue = kwargs["queue"]
        jobs.pause(queue=queue)
        activity.record(self.request, "Paused", queue)
        messages.success(self.request, f"Paused {queue}. Running jobs stop at a checkpoint.")


class Resume(Action):
    def act(self, **kwargs: Any) -> None:
        queue = kwargs["queue"]
        jobs.resume(queue=queue)
        activity.record(self.request, "Resumed", queue)
        messages.success(self.request, f"Resumed {queue}.")
