import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError
from django.db import OperationalError, ProgrammingError, connection

from retrieval.errors import EagleError


class EagleCommand(BaseCommand):
    """Starts quickly, and reports an expected failure as a sentence, not a traceback."""

    # The checks import every view; `up` runs them once for all.
    requires_system_checks = []

    def run_from_argv(self, argv: list[str]) -> None:
        # Or Python would spend a third of a second collecting what exiting frees anyway.
        atexit.register(gc.freeze)
        super().run_from_argv(argv)

    def execute(self, *args: Any, **options: Any) -> Any:
        with failures_in_words():
            return super().execute(*args, **options)

    def greet_the_database(self) -> None:
        """Before serving, so that data of a newer version ends the process. An outage does not."""
        with suppress(OperationalError):
            connection.ensure_connection()
        connection.close()

    def load_milvus_client(self) -> None:
        """Loaded on first use, it would take most of the time that a probe or a search may."""
        import_module("pymilvus")


@contextmanager
def failures_in_words() -> Iterator[None]:
    try:
        yield
    except EagleError as error:
        raise CommandError(error) from error
    except (OperationalError, ProgrammingError) as error:
        raise CommandError(
            f"The database is not ready ({error}). Has `up` run with these settings? "
            f"The data folder is {settings.DATA_DIR}."
        ) from error


def printable(text: str) -> str:
    """Users' text on one line, with nothing in it that a terminal would obey."""
    return "".join(c if c.isprintable() else " " for c in " ".join(text.split()))
