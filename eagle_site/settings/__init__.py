"""Django's settings, derived from the operator's (see `eagle_site.config`)."""

from eagle_site.settings.api import *  # noqa: F403
from eagle_site.settings.base import *  # noqa: F403
from eagle_site.settings.console import *  # noqa: F403
from eagle_site.settings.queues import *  # noqa: F403
from eagle_site.settings.telemetry import *  # noqa: F403
