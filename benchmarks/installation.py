import tempfile
from contextlib import ExitStack, contextmanager

from tests.support.servers import Postgres, Redis
from tests.support.stack import Stack


@contextmanager
def installation(*, cluster=False, **settings):
    """A fresh one with default settings: embedded, or on PostgreSQL and Redis."""
    with ExitStack() as cleanup:
        postgres = None
        if cluster:
            postgres = cleanup.enter_context(Postgres())
            settings["postgres__dsn"] = postgres.url
            settings["celery__broker_url"] = cleanup.enter_context(Redis()).url
        folder = cleanup.enter_context(tempfile.TemporaryDirectory())
        stack = cleanup.enter_context(Stack(folder, **settings))
        stack.postgres = postgres
        yield stack
