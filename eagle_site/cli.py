"""The entry point behind both `manage.py` and the installed `eagle` command."""

import gc
import os
import sys
from importlib.metadata import version
from pathlib import Path

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line

from eagle_site.config import load_config
from ops.telemetry import tracing

NEED_NO_DATA = {
    *("up", "setup", "migrate", "restore", "serve_text_model", "serve_vision_model"),
    *("check", "makemigrations", "help", "--help", "-h"),
}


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
    # Each query makes hundreds of objects, so by default the collector would hardly ever rest.
    gc.set_threshold(20_000)
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "eagle_site.settings")
    try:
        needs_data = sys.argv[1:] and sys.argv[1] not in NEED_NO_DATA and "--help" not in sys.argv
        # A service that `up` has forked keeps the settings of the start, however they read now.
        if needs_data and not settings.configured:
            _refuse_in_wrong_folder()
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


def _refuse_in_wrong_folder() -> None:
    """Loading the settings would leave an empty installation among the user's files."""
    config = load_config()
    is_chosen = config.postgres.dsn or "data_dir" in config.storage.model_fields_set
    if not is_chosen and not (config.storage.data_dir / "eagle.sqlite3").exists():
        raise ImproperlyConfigured(
            f"There is no installation in {config.storage.data_dir}. Run this from the folder "
            "where `up` was started, or set EAGLE_RAG_STORAGE__DATA_DIR."
        )
