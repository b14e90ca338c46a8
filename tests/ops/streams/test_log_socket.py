import pytest
from channels.testing import WebsocketCommunicator
from django.contrib.auth.models import Permission, User

from eagle_site.asgi import application
from ops.models import LogLine
from ops.streams import consumers, guard
from tests.ops.streams.reader import PATIENCE, in_a_loop

HERE = "http://localhost:8000"


@pytest.fixture
def looker(transactional_db):
    user = User.objects.create(username="ann", is_staff=True)
    user.user_permissions.add(Permission.objects.get(codename="look"))
    return user


@pytest.fixture
def cookie(client, looker):
    client.force_login(looker, backend="django.contrib.auth.backends.ModelBackend")
    return f"sessionid={client.session.session_key}"


def socket(url="/admin/logs", **headers):
    headers = {"host": "localhost:8000", **headers}
    pairs = [(name.encode(), value.encode()) for name, value in headers.items()]
    return WebsocketCommunicator(application, url, pairs)


async def opens(url="/admin/logs", **headers):
    link = socket(url, **headers)
    accepted, _ = await link.connect(PATIENCE)
    await link.disconnect(timeout=PATIENCE)
    return accepted


@in_a_loop
async def test_a_socket_gets_the_same_events_as_frames(key):
    line = await LogLine.objects.acreate(message="recent")
    link = socket("/admin/logs?tail=1", authorization=f"Bearer {key}")
    await link.connect(PATIENCE)

    heartbeat, log = [await link.receive_json_from(PATIENCE) for _ in range(2)]
    await link.disconnect(timeout=PATIENCE)

    assert heartbeat["event"] == "heartbeat"
    assert (log["event"], log["id"], log["data"]["message"]) == ("log", line.id, "recent")


@in_a_loop
async def test_a_session_opens_it_from_our_own_pages_only(cookie):
    assert await opens(cookie=cookie, origin=HERE)
    for origin in ("https://elsewhere.example", "http://localhost:9000", "null"):
        assert not await opens(cookie=cookie, origin=origin)
    assert not await opens(cookie=cookie, host="rebound.example", origin="http://rebound.example")


@in_a_loop
async def test_it_needs_a_key_or_the_permission_to_look(looker, cookie):
    await looker.user_permissions.aclear()

    assert not await opens(origin=HERE)
    assert not await opens(authorization="Bearer wrong")
    assert not await opens(cookie=cookie, origin=HERE)


@in_a_loop
async def test_a_bad_query_or_path_is_refused(key):
    for url in ("/admin/logs?level=loud", "/nonesuch"):
        assert not await opens(url, authorization=f"Bearer {key}")


@in_a_loop
async def test_it_closes_when_the_permission_is_taken_away(looker, cookie, monkeypatch):
    monkeypatch.setattr(guard, "RECHECK_SECONDS", 0.01)
    link = socket(cookie=cookie, origin=HERE)
    await link.connect(PATIENCE)
    await link.receive_json_from(PATIENCE)

    await looker.user_permissions.aclear()

    assert (await link.receive_output(PATIENCE))["code"] == consumers.ACCESS_REVOKED
    await link.disconnect(timeout=PATIENCE)
