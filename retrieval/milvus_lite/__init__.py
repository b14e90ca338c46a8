"""The embedded Milvus's process: `python -m retrieval.milvus_lite FOLDER PORT`."""
