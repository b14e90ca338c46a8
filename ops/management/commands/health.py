from typing import Any

from ops.health.report import State, check_health
from retrieval.management.base import EagleCommand


class Command(EagleCommand):
    help = "Probe every dependency. Exits with 1 if any is down."

    def handle(self, *args: Any, **options: Any) -> None:
        self.load_milvus_client()
        report = check_health()
        styles = {State.UP: self.style.SUCCESS, State.DOWN: self.style.ERROR}
        for name, found in report.dependencies.items():
            self.stdout.write(f"{name:14}{found.status:9}{found.detail}", styles.get(found.status))
        if report.down:
            raise SystemExit(1)
