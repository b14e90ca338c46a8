"""The folder that holds all of an installation's state."""

import secrets
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured
from filelock import FileLock

SUBFOLDERS = ("broker", "files", "run", "tmp")
# Any one of these shows that a folder is ours. The first is made before all else.
MARKS = frozenset({"broker", "eagle.sqlite3", "secret_key"})


def prepare(folder: Path) -> None:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        _refuse_if_foreign(folder)
        for name in SUBFOLDERS:
            (folder / name).mkdir(mode=0o700, exist_ok=True)
    except OSError as error:
        raise ImproperlyConfigured(f"Bad setting storage.data_dir: {error}") from None


def _refuse_if_foreign(folder: Path) -> None:
    """We clear out tmp/ and tidy files/, and many projects have a `data` folder of their own."""
    names = {entry.name for entry in folder.glob("[!.]*")} - {"lost+found"}
    if names and MARKS.isdisjoint(names):
        raise ImproperlyConfigured(
            f"The data folder {folder} holds files that are not Eagle-RAG's, such as "
            f"{min(names)!r}. Set EAGLE_RAG_STORAGE__DATA_DIR to a new or empty folder."
        )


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
