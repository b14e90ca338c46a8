"""The one chunker, for every format."""
