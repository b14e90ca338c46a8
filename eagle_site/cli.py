"""The entry point behind both `manage.py` and the installed `eagle` command."""

import os
import sys
from importlib.metadata import version
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line

from ops.telemetry import tracing


def main() -> None:
    # Django would give its own version.
    if sys.argv[1:] in (["--version"], ["version"]):
        sys.stdout.write(f"Eagle-RAG {version('eagle-rag')}\n")
        return
    # Our children are started with `python -m`, which would prefer a user's ./ingest.py to ours.
    if Path.cwd() != Path(__file__).resolve().parents[1]:
        os.environ["PYTHONSAFEPATH"] = "1"
    # numpy's products here are small, and its idle threads would spin on a core after each.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "eagle_site.settings")
    try:
        # Becomes Celery's current app, and reads the settings so that a bad one stops us here.
        import eagle_site.celery  # noqa: F401
    except ImproperlyConfigured as error:
        sys.exit(str(error))
    # Each service that `up` forks passes here again, and records spans under its own name.
    if sys.argv[1:2] != ["up"]:
        tracing.install()
    try:
        execute_from_command_line(sys.argv)
    except KeyboardInterrupt:
        sys.exit(130)
