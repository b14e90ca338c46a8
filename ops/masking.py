"""Keeps secrets out of what operators and their tools are shown."""

import re

URL_CREDENTIALS = re.compile(r"(?<=://)([^/:@\s]*):\S*@")
PASSWORD_PARAMETER = re.compile(r"(?<=password=)[^&\s]+", re.IGNORECASE)


def mask_credentials(text: str) -> str:
    return PASSWORD_PARAMETER.sub("***", URL_CREDENTIALS.sub(r"\1:***@", text))
