from typing import Any

from django.conf import settings
from django.core import checks

MIN_KEY_LENGTH = 16


@checks.register("eagle")
def check_settings(**kwargs: Any) -> list[checks.CheckMessage]:
    found: list[checks.CheckMessage] = [
        checks.Warning(
            f"The setting {key} is unknown, and has no effect.",
            hint="docs/configuration.md lists the settings.",
            id="eagle.W001",
        )
        for key in settings.EAGLE.unknown_keys()
    ]
    if 0 < len(settings.EAGLE.auth.api_key.get_secret_value()) < MIN_KEY_LENGTH:
        found.append(
            checks.Warning(
                "auth.api_key is short enough to be guessed.",
                hint=f"Use {MIN_KEY_LENGTH} random characters or more.",
                id="eagle.W002",
            )
        )
    return found
