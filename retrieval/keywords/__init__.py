"""Keyword search: one tokenizer and one BM25 scorer, the same on every database."""
