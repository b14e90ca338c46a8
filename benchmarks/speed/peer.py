"""What a user of LlamaIndex would write. Takes its task, and gives its times, as JSON."""

import json
import sys
import tempfile
import time

from llama_index.core import SimpleDirectoryReader, StorageContext, VectorStoreIndex
from llama_index.core.node_parser import SentenceSplitter
from llama_index.embeddings.huggingface import HuggingFaceEmbedding
from llama_index.vector_stores.milvus import MilvusVectorStore


def run(scratch, *, folder, questions, top_k, model, dtype):
    embedder = HuggingFaceEmbedding(model, model_kwargs={"dtype": dtype})
    dimension = len(embedder.get_query_embedding("Warm up."))
    store = MilvusVectorStore(uri=f"{scratch}/peer.db", dim=dimension)

    started = time.perf_counter()
    documents = SimpleDirectoryReader(folder).load_data()
    for document in documents:
        # It is embedded with every chunk, so a long path would slow the peer.
        document.metadata["file_path"] = document.metadata["file_name"]
    index = VectorStoreIndex.from_documents(
        documents,
        storage_context=StorageContext.from_defaults(vector_store=store),
        embed_model=embedder,
        transformations=[SentenceSplitter(chunk_size=384, chunk_overlap=32)],
    )
    store.client.flush(store.collection_name)
    ingest = time.perf_counter() - started

    retriever, searches = index.as_retriever(similarity_top_k=top_k), []
    for question in questions:
        started = time.perf_counter()
        assert retriever.retrieve(question)
        searches.append(time.perf_counter() - started)
    return {"ingest": ingest, "searches": searches}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        print(json.dumps(run(directory, **json.load(sys.stdin))))
