"""The entry point behind both `manage.py` and the installed `eagle` command."""

import os
import sys

from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line

from ops.telemetry import tracing


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "eagle_site.settings")
    try:
        # Becomes Celery's current app, and reads the settings so that a bad one stops us here.
        import eagle_site.celery  # noqa: F401
    except ImproperlyConfigured as error:
        sys.exit(str(error))
    # Each service that `up` forks passes here again, and records spans under its own name.
    if sys.argv[1:2] != ["up"]:
        tracing.install()
    execute_from_command_line(sys.argv)
