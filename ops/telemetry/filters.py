import logging


class SkipReadinessPolls(logging.Filter):
    """Django logs each 503 as an error, but "not yet" is what that route is there to say."""

    def filter(self, record: logging.LogRecord) -> bool:
        path = getattr(getattr(record, "request", None), "path", None)
        return (path, getattr(record, "status_code", None)) != ("/health/ready", 503)
