"""PDF, typed or scanned."""

from ingest.parsing.readers.pdf.pages import read

__all__ = ["read"]
