"""The file store, which keeps each document's original."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.files import File
from django.core.files.storage import FileSystemStorage, default_storage

from retrieval.errors import Component, DiskFull, PermanentError, Unavailable
from retrieval.models import Document

SET_ASIDE = "ownerless"


class DurableStorage(FileSystemStorage):
    """Saves reach the disk before they return, since a database row is about to promise them."""

    def _save(self, name: str, content: "File[Any]") -> str:
        name = str(super()._save(name, content))  # type: ignore[misc]
        path = Path(self.path(name))
        for entry in (path, path.parent, path.parent.parent):
            descriptor = os.open(entry, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)
        return name


def free_bytes() -> int:
    return shutil.disk_usage(settings.DATA_DIR).free


def require_room(size: int) -> None:
    """Keep a reserve, so that accepted jobs and deletions can still write."""
    if free_bytes() < size + settings.EAGLE.storage.reserve_bytes:
        raise DiskFull


def store_original(document: Document, content: "File[Any]") -> None:
    with _reaching_the_store():
        try:
            default_storage.save(document.storage_key, content)
        except OSError:
            default_storage.delete(document.storage_key)
            raise


def has_original(document: Document) -> bool:
    with _reaching_the_store():
        key = document.storage_key
        return default_storage.exists(key) and default_storage.size(key) == document.size_bytes


def path_of_original(document: Document) -> Path:
    if not has_original(document):
        ping()
        raise PermanentError(
            "original_missing", "The stored file is missing or damaged. Upload it again."
        )
    return Path(default_storage.path(document.storage_key))


def delete(key: str) -> None:
    with _reaching_the_store():
        default_storage.delete(key)


def set_aside(key: str) -> None:
    with _reaching_the_store(), default_storage.open(key) as content:
        default_storage.save(f"{SET_ASIDE}/{key}", content)
    delete(key)


def stored_keys(folder: str = "originals") -> Iterator[str]:
    if default_storage.exists(folder):
        folders, names = default_storage.listdir(folder)
        yield from (f"{folder}/{name}" for name in names)
        for name in folders:
            yield from stored_keys(f"{folder}/{name}")


def ping() -> None:
    with _reaching_the_store():
        default_storage.listdir("")


@contextmanager
def _reaching_the_store() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise DiskFull from error
        raise Unavailable(Component.FILES, error.strerror or "") from error
