import tempfile
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from milvus_lite import CollectionSchema, DataType, FieldSchema, MilvusLite
from milvus_lite.engine import collection as engine

from retrieval.milvus_lite import search

SCHEMA = CollectionSchema(
    fields=[
        FieldSchema("id", DataType.INT64, is_primary=True),
        FieldSchema("kb_id", DataType.INT64),
        FieldSchema("embedding", DataType.FLOAT_VECTOR, dim=4),
    ]
)
some_ids = st.lists(st.integers(0, 30), min_size=1, max_size=20, unique=True)
steps = st.lists(st.tuples(st.sampled_from(["insert", "insert", "delete", "flush"]), some_ids))


@settings(max_examples=40)
@given(steps=steps, top_k=st.integers(1, 12), condition=st.sampled_from([None, "kb_id in [1]"]))
def test_our_search_finds_what_milvus_lites_own_does(steps, top_k, condition):
    random = np.random.default_rng(1)
    with tempfile.TemporaryDirectory() as folder, MilvusLite(folder) as milvus:
        vectors = milvus.create_collection("vectors", SCHEMA)
        for action, ids in steps:
            if action == "insert":
                rows = [{"id": id_, "kb_id": int(random.integers(6))} for id_ in ids]
                vectors.insert([row | {"embedding": random.random(4).tolist()} for row in rows])
            elif action == "delete":
                vectors.delete(ids)
            else:
                vectors.flush()

        def ask():
            options = {"metric_type": "IP", "expr": condition, "output_fields": ["id"]}
            [hits] = vectors.search([[0.1, -0.5, 0.7, 0.3]], top_k, **options)
            return [hit["id"] for hit in hits], [hit["distance"] for hit in hits]

        expected_ids, expected_scores = ask()
        with (
            mock.patch.object(engine, "execute_search_with_index", search.search),
            mock.patch.object(search, "execute_search_with_index", side_effect=AssertionError),
        ):
            ids, scores = ask()

    assert ids == expected_ids
    assert scores == pytest.approx(expected_scores, abs=1e-5)
