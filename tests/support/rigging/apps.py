import os

from django.apps import AppConfig


class RiggingConfig(AppConfig):
    name = "tests.support.rigging"

    def ready(self):
        from tests.support.rigging import rigs

        for name in os.environ["EAGLE_TEST_RIGS"].split():
            getattr(rigs, name)()
