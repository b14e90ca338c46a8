from eagle_site.settings import *  # noqa: F403
from eagle_site.settings import INSTALLED_APPS

INSTALLED_APPS = [*INSTALLED_APPS, "tests.support.rigging"]
