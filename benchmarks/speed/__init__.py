"""Eagle-RAG beside stock LlamaIndex, on any folders of documents. See docs/performance.md."""
