"""Grows the default KB to a number of chunks: `python -m benchmarks.speed.growth COUNT`.

Embedding so many would take an hour, so its documents are copied under other names, and their
vectors are those of the originals with some noise.
"""

import sys
from itertools import cycle

import django
import numpy as np
from more_itertools import chunked

NOISE = 0.01


def grow(wanted):
    from django.db import transaction

    from ingest.pipeline.chunks import BATCH_SIZE
    from retrieval import vectors
    from retrieval.keywords import postings
    from retrieval.milvus.index import VectorIndex
    from retrieval.models import Chunk, Document, KnowledgeBase, Modality

    kb, random = KnowledgeBase.objects.named("default"), np.random.default_rng(1)
    count = Chunk.objects.filter(document__kb=kb).count()
    for original in cycle(kb.documents.exclude(sha256="").filter(chunk_count__gt=0)):
        if count >= wanted:
            return
        chunks = list(original.chunks.starting_at(0)[: wanted - count])
        stored = vectors.load(chunks, model=kb.text_model)
        copy = Document(kb=kb, name=f"{count} {original.name}", size_bytes=0, status="ready")
        copy.chunk_count = copy.indexed_count = len(chunks)
        noisy = {}
        for chunk in chunks:
            vector, chunk.document = stored[chunk.content_hash], copy
            noisy[chunk.identify().content_hash] = vector + random.normal(0, NOISE, len(vector))
        batches = [postings.invert(batch) for batch in chunked(chunks, BATCH_SIZE)]
        copy.term_count = sum(batch.term_count for batch in batches)
        with transaction.atomic():
            copy.save()
            Chunk.objects.bulk_create(chunks)
            for batch in batches:
                postings.write(copy, batch)
            index = VectorIndex.for_model(kb.text_model, Modality.TEXT, dimension=len(vector))
            index.upsert(chunks, noisy)
        count += len(chunks)


if __name__ == "__main__":
    django.setup()
    grow(int(sys.argv[1]))
