"""Models that put pictures and text in one space of vectors."""
