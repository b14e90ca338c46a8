"""Writes the inverted index. A row packs all of a term's entries for one batch of chunks."""

import struct
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from django.db import connection

from retrieval import bulk
from retrieval.keywords.terms import terms_of
from retrieval.models import Chunk, Document, Posting

ENTRY = np.dtype([("chunk_id", "<i8"), ("frequency", "<u4"), ("chunk_length", "<u4")])
_pack_entry = struct.Struct("<qII").pack


@dataclass(frozen=True)
class Postings:
    entries: dict[str, bytearray]
    term_count: int
    first_position: int


def invert(chunks: Sequence[Chunk]) -> Postings:
    """The slow half of indexing, kept apart so that no transaction waits for it."""
    entries: dict[str, bytearray] = defaultdict(bytearray)
    term_count = 0
    for chunk in chunks:
        terms = terms_of(chunk.indexed_text)
        term_count += len(terms)
        for term, frequency in Counter(terms).items():
            entries[term] += _pack_entry(chunk.id, frequency, len(terms))
    return Postings(entries, term_count, first_position=chunks[0].position)


def write(document: Document, postings: Postings) -> None:
    # There are hundreds of rows to a page of text, too many to make a model instance of each.
    document_id = Document._meta.pk.get_db_prep_value(document.pk, connection)
    bulk.insert(
        Posting._meta.db_table,
        ("kb_id", "term", "document_id", "first_position", "entries"),
        (
            (document.kb_id, term, document_id, postings.first_position, bytes(entries))
            for term, entries in sorted(postings.entries.items())
        ),
    )
