from typing import Any

from ops.console.forms import LogFilterForm
from ops.console.views.base import ConsolePage


class LogViewer(ConsolePage):
    """The frame alone: the browser reads the lines from the stream at /admin/logs."""

    title = "Logs"
    template_name = "console/logs.html"

    def content(self) -> dict[str, Any]:
        asked = self.request.GET.dict() | {"level": self.request.GET.get("level", "").upper()}
        return {"form": LogFilterForm(initial=asked, use_required_attribute=False)}
