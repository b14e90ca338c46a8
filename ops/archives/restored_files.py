"""Brings the file store in line with a backup. Until the database is in place, it only adds."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import filterfalse

from django.core.files import File

from ingest.services import ownerless, uploads
from ops.archives.backups import FILES
from ops.archives.catalogue import Catalogue
from ops.archives.container import BadArchive
from ops.archives.reading import Reader
from retrieval import files
from retrieval.errors import EagleError


@contextmanager
def adding(archive: Reader, added: Catalogue) -> Iterator[None]:
    """Replace the database within it. If that fails, the files go again."""
    if stranger := next(filterfalse(ownerless.KEY.fullmatch, _keys_in(archive)), None):
        raise BadArchive(f"{stranger!r} is not a name that our files have")
    try:
        for key in _keys_in(archive):
            if not files.exists(key):
                added.add(key)
                archive.store(FILES + key, key)
        yield
    except Exception:
        with suppress(EagleError):
            for key in added:
                files.delete(key)
        raise


def settle(archive: Reader, added: Catalogue) -> None:
    """Overwrite the files that differ, and clear away those that no row owns."""
    for key in _keys_in(archive):
        if key not in added and _digest(files.open(key)) != _digest(archive.open(FILES + key)):
            archive.store(FILES + key, key)
    for file in ownerless.find():
        # One that we added was deleted during the backup. Any other may be a user's only copy.
        (files.delete if file.key in added else files.set_aside)(file.key)


def _keys_in(archive: Reader) -> Iterator[str]:
    return (name.removeprefix(FILES) for name in archive.contents if name.startswith(FILES))


def _digest(content: "File[bytes]") -> str:
    with content:
        return uploads.sha256_of(content)
