"""Milvus is only an index: it holds ids and vectors, and SQL can refill it at any time."""
