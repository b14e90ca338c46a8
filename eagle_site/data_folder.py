"""The folder that holds all of an installation's state."""

import secrets
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured
from filelock import FileLock

SUBFOLDERS = ("broker", "files", "run", "tmp")


def prepare(folder: Path) -> None:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for name in SUBFOLDERS:
            (folder / name).mkdir(mode=0o700, exist_ok=True)
    except OSError as error:
        raise ImproperlyConfigured(f"Bad setting storage.data_dir: {error}") from None


def secret_key(folder: Path) -> str:
    """The key that signs sessions, made on first use."""
    path = folder / "secret_key"
    if not path.exists():
        with FileLock(folder / "run" / "secret_key.lock"):
            if not path.exists():
                draft = path.with_suffix(".new")
                draft.touch(mode=0o600)
                draft.write_text(secrets.token_urlsafe(50))
                draft.replace(path)
    return path.read_text()
