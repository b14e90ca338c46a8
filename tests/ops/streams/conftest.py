import pytest

from ops.streams import log_feed
from retrieval import access
from tests.ops.streams.reader import Reader


@pytest.fixture
def key(transactional_db):
    return access.create_key(name="tests")


@pytest.fixture
def reader(key):
    headers = {"authorization": f"Bearer {key}", "accept": "text/event-stream", "host": "localhost"}
    return lambda url, **more: Reader(url, headers | more)


@pytest.fixture(autouse=True)
def _quick_polls(monkeypatch):
    monkeypatch.setattr(log_feed, "POLL_SECONDS", 0.01)
