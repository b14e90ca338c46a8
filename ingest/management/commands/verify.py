from typing import Any

from django.core.management.base import CommandError, CommandParser

from ingest.management.progress import wait_for
from ingest.models import Pipeline, TaskAudit
from ingest.services import integrity
from retrieval.management.base import EagleCommand, printable


class Command(EagleCommand):
    help = "Compare SQL, the file store and Milvus. Exits with 1 if they differ."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--repair", action="store_true", help="mend what can be mended")

    def handle(self, *args: Any, repair: bool, **options: Any) -> None:
        problems = integrity.verify(repair=repair)
        if repair and any(problem.remedy for problem in problems):
            for problem in problems:
                if problem.remedy:
                    self.stdout.write(f"Repairing: {printable(str(problem))}")
            repairs = TaskAudit.objects.unfinished().exclude(pipeline=Pipeline.INGEST)
            wait_for(list(repairs.values_list("pk", flat=True)), label="Repairing")
            problems = integrity.verify()
        for problem in problems:
            self.stdout.write(printable(str(problem)))
        if problems:
            mendable = not repair and any(problem.remedy for problem in problems)
            hint = " Run it with --repair." if mendable else ""
            raise CommandError(f"Problems found: {len(problems)}.{hint}")
        self.stdout.write("SQL, the files and Milvus agree.")
