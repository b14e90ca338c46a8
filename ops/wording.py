"""Numbers, times and codes as a person would say them."""

from datetime import timedelta

UNITS = [("d", 86400), ("h", 3600), ("min", 60), ("s", 1)]
COMPONENT_NAMES = {
    "sqlite": "SQLite",
    "postgres": "PostgreSQL",
    "minio": "MinIO",
    "pixelrag": "PixelRAG",
    "vlm": "Answering model",
    "files": "File store",
    "celery": "Workers",
}


def duration(span: timedelta, *, units: int = 2) -> str:
    seconds = max(span.total_seconds(), 0)
    if units > 1 and seconds < 10:
        return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"
    rest, parts = int(seconds), []
    for unit, size in [(unit, size) for unit, size in UNITS if size <= seconds][:units]:
        count, rest = divmod(rest, size)
        if count:
            parts.append(f"{count} {unit}")
    return " ".join(parts) or "0 s"


def in_words(code: str) -> str:
    """`corrupt_file` as "Corrupt file". The name of an exception keeps its capitals."""
    return COMPONENT_NAMES.get(code) or code[:1].upper() + code[1:].replace("_", " ")
