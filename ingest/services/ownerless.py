"""Finds the files in the store that no row owns."""

import re
from collections.abc import Iterator

from more_itertools import chunked

from retrieval import files
from retrieval.models import Attachment, Document
from retrieval.stores.base import StoredFile

OWNERS = {"originals": Document, "derived": Document, "attachments": Attachment}
# The group is the id of the row that owns the file.
KEY = re.compile(
    rf"(?:{'|'.join(OWNERS)})/(?:[0-9a-f]{{2}}/)?"
    r"([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})(?:/\w[\w.-]*)?"
)


def find() -> Iterator[StoredFile]:
    """A file whose name is not of our making is not ours to remove, and is left out."""
    for folder, owner in OWNERS.items():
        for batch in chunked(files.stored_files(folder), 500):
            ids = {file: match[1] for file in batch if (match := KEY.fullmatch(file.key))}
            rows = owner._default_manager.filter(pk__in=ids.values())
            known = set(map(str, rows.values_list("pk", flat=True)))
            yield from (file for file, id_ in ids.items() if id_ not in known)
