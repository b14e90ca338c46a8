"""What a KB holds in SQL and in Milvus, by file name and position, so that two runs compare."""

import json
import struct
from collections import Counter
from contextlib import closing
from dataclasses import dataclass

import numpy as np

# One entry of a posting: chunk id, frequency, chunk length.
ENTRY = struct.Struct("<qII")


@dataclass(frozen=True)
class Contents:
    """A place is (file name, position). Counters show a repeat as a count above one."""

    documents: Counter
    chunks: Counter
    pictures: Counter
    postings: Counter
    milvus_rows: Counter
    sql_vectors: dict
    milvus_vectors: dict


def read_contents(stack, kb):
    rows = stack.database.rows
    kb_id = stack.database.value(f"SELECT id FROM knowledge_base WHERE name = '{kb}'")
    in_kb = f"JOIN document d ON d.id = document_id WHERE d.kb_id = {kb_id}"
    chunks = rows(
        "SELECT c.id, d.name, position, content, CAST(page_nums AS text), vector"
        f" FROM chunk c LEFT JOIN stored_vector USING (content_hash) {in_kb}"
    )
    pictures = rows(
        "SELECT i.id, d.name, kind || ' ' || number, content_hash, is_indexed, vector"
        f" FROM image i LEFT JOIN stored_vector USING (content_hash) {in_kb}"
    )
    entries = [*chunks, *pictures]
    places = {id_: (name, position) for id_, name, position, *_ in entries}

    def place(entry_id):
        return places.get(entry_id, ("no chunk or picture", entry_id))

    in_milvus = _milvus_rows(stack, kb_id)
    return Contents(
        documents=Counter(
            rows(
                "SELECT name, status, chunk_count, indexed_count, term_count"
                f" FROM document WHERE kb_id = {kb_id}"
            )
        ),
        chunks=Counter(row[1:5] for row in chunks),
        pictures=Counter(row[1:5] for row in pictures),
        postings=Counter(
            (*place(chunk_id), term, frequency, length)
            for term, entries in rows(f"SELECT term, entries FROM posting {in_kb}")
            for chunk_id, frequency, length in ENTRY.iter_unpack(entries)
        ),
        milvus_rows=Counter(place(row["id"]) for row in in_milvus),
        sql_vectors={place(id_): np.frombuffer(data, "<f4") for id_, *_, data in entries if data},
        milvus_vectors={place(row["id"]): np.array(row["embedding"], "<f4") for row in in_milvus},
    )


def _milvus_rows(stack, kb_id):
    from pymilvus import MilvusClient

    port = json.loads((stack.data_dir / "run" / "ports.json").read_text())["milvus"]
    with closing(MilvusClient(f"http://127.0.0.1:{port}", dedicated=True)) as milvus:
        collections = list(filter(milvus.has_collection, ("eagle_text", "eagle_visual")))
        for collection in collections:
            milvus.load_collection(collection)
        # An iterator pages by id, and so could hide a repeated row. Ids are evenly spread hashes.
        step = 2**63 // 16
        return [
            row
            for collection in collections
            for low in range(0, 2**63, step)
            for row in milvus.query(
                collection,
                filter=f"kb_id == {kb_id} and id >= {low} and id <= {low + step - 1}",
                output_fields=["id", "embedding"],
                limit=16_384,
            )
        ]
