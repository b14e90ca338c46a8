from typing import Any

from django.core.management.base import CommandParser

from ingest.jobs import waiting
from ingest.models import TaskAudit
from ingest.services import jobs
from retrieval.errors import NotFound
from retrieval.management.base import EagleCommand, printable


class Command(EagleCommand):
    help = "Tell a job's story: its state, why it waits, its stages and its log."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("job_id", metavar="ID")
        action = parser.add_mutually_exclusive_group()
        action.add_argument("--cancel", action="store_true", help="stop it first")
        action.add_argument("--retry", action="store_true", help="run it again first")

    def handle(self, *args: Any, job_id: str, cancel: bool, retry: bool, **options: Any) -> None:
        if cancel or retry:
            (jobs.cancel if cancel else jobs.retry)(job_id=job_id)
        if (job := TaskAudit.objects.filter(pk=job_id).first()) is None:
            raise NotFound(f"There is no job {job_id}.")
        facts = {
            "Name": job.name,
            "KB": job.kb_name,
            "Status": f"{'cancelled' if job.cancelled else job.status}, {job.progress}%",
            "Attempts": job.attempts,
            "Waiting": waiting.Waits().reason(job),
            "Next try": waiting.next_attempt_at(job),
            "Error": job.error,
        }
        for label, fact in facts.items():
            if fact:
                self.stdout.write(f"{label + ':':10}{printable(str(fact))}")
        for stage in job.stages.order_by("id"):
            self.stdout.write(f"{'Stage:':10}{stage.kind} on {stage.queue}, {stage.state}")
        for event in job.events.all():
            when = f"{event.created_at:%Y-%m-%d %H:%M:%S}"
            self.stdout.write(f"{when}  {event.status:10}{printable(event.message)}")
            if options["verbosity"] > 1:
                for line in event.traceback.splitlines():
                    self.stdout.write(f"    {printable(line)}")
