class ModelError(Exception):
    """A model cannot be fetched, converted or served. The message says what to do."""
