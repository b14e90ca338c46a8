from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError, CommandParser
from more_itertools import chunked
from tqdm import tqdm

from ingest.management.progress import wait_for
from ingest.models import Pipeline, Status, TaskAudit
from ingest.services import folders
from ingest.services.syncing import Sync
from ingest.services.uploads import Receipt
from retrieval.errors import EagleError
from retrieval.management.base import EagleCommand, printable
from retrieval.models import DocumentStatus, KnowledgeBase
from retrieval.wording import counted


class Command(EagleCommand):
    help = "Add files and folders to a knowledge base, and wait until they are searchable."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("paths", nargs="+", type=Path, metavar="PATH")
        parser.add_argument("--kb", default=settings.EAGLE.kb_name, help="default: %(default)s")
        parser.add_argument("--no-wait", action="store_true", help="return once they are queued")
        parser.add_argument(
            "--sync",
            action="store_true",
            help="also replace the files of one folder that have changed, and remove those gone",
        )
        parser.add_argument("--force", action="store_true", help="sync with a different folder")

    def handle(
        self, *args: Any, paths: list[Path], kb: str, no_wait: bool, sync: bool, **options: Any
    ) -> None:
        target = KnowledgeBase.objects.named(kb)
        if sync and len(paths) > 1:
            raise CommandError("--sync takes one folder.")
        mirror = Sync(target, paths[0]) if sync else None
        if mirror:
            found = mirror.files(force=options["force"])
        else:
            found = [file for path in paths for file in folders.files_under(path)]
        if not found:
            raise CommandError("There are no files to ingest there.")
        submit = mirror.submit if mirror else partial(folders.submit_path, kb=target)
        receipts, failures = self.store(found, submit)
        new = {path for path, receipt in receipts.items() if receipt.job.status != Status.SUCCESS}
        if mirror and failures:
            # One of those may be a file that has only moved.
            self.stdout.write("Nothing was removed, since some files could not be stored.")
        elif mirror:
            removed, others = mirror.remove_all_but(found), mirror.count_others()
            self.stdout.write(f"{removed} removed; {others} from elsewhere left alone.")
        if not no_wait:
            wait_for({receipt.job.pk for receipt in receipts.values()}, label="Indexing")
            failures |= self.failed_jobs(receipts)
        for path, error_text in failures.items():
            self.stderr.write(printable(f"{path}: {error_text}"))
        new -= set(failures)
        self.stdout.write(
            f"{len(new)} {'queued' if no_wait else 'ingested'}, "
            f"{len(found) - len(new) - len(failures)} already there, {len(failures)} failed."
        )
        if not no_wait:
            self.report_missing_pictures(target)
        if failures:
            raise SystemExit(1)

    def report_missing_pictures(self, kb: KnowledgeBase) -> None:
        """They have jobs of their own, which nobody need wait for in order to search the text."""
        documents = kb.documents.live()
        unfinished = (DocumentStatus.PENDING, DocumentStatus.INDEXING)
        if count := documents.filter(figures_status__in=unfinished).count():
            self.stdout.write(f"The pictures of {counted(count, 'document')} are still to come.")
            followers = TaskAudit.objects.filter(kb=kb, pipeline=Pipeline.FIGURES)
            if held_up := followers.filter(status=Status.RETRYING).first():
                self.stderr.write(printable(f"They are held up: {held_up.error}"))
        if count := documents.filter(figures_status=DocumentStatus.FAILED).count():
            self.stderr.write(
                f"The pictures of {counted(count, 'document')} are missing. "
                "`replay_deadletters --dry-run` says why."
            )

    def store(
        self, paths: list[Path], submit: Callable[[Path], Receipt | None]
    ) -> tuple[dict[Path, Receipt], dict[Path, str]]:
        receipts, failures = {}, {}
        for path in tqdm(paths, desc="Storing", unit="file", disable=None):
            try:
                if receipt := submit(path):
                    receipts[path] = receipt
            except OSError as error:
                failures[path] = error.strerror or str(error)
            except EagleError as error:
                failures[path] = str(error)
        return receipts, failures

    def failed_jobs(self, receipts: dict[Path, Receipt]) -> Iterator[tuple[Path, str]]:
        for batch in chunked(receipts.items(), 500):
            jobs = TaskAudit.objects.in_bulk([receipt.job.pk for _, receipt in batch])
            for path, receipt in batch:
                if (job := jobs.get(receipt.job.pk)) is None:
                    yield path, "Its knowledge base was deleted."
                elif job.status != Status.SUCCESS:
                    yield path, job.error
