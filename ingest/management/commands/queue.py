from typing import Any

from django.core.management.base import CommandParser

from ingest.services import jobs
from retrieval.management.base import EagleCommand


class Command(EagleCommand):
    help = "Pause or resume a queue. Uploads are accepted either way."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("action", choices=["pause", "resume"])
        parser.add_argument("name", choices=[queue.value for queue in jobs.PAUSABLE])

    def handle(self, *args: Any, action: str, name: str, **options: Any) -> None:
        (jobs.pause if action == "pause" else jobs.resume)(queue=name)
        self.stdout.write(f"{name} is {'paused' if action == 'pause' else 'working'}.")
