"""Live streams. An open one costs a coroutine: no thread, and no database connection."""
