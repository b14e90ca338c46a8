import logging
import re
import threading
from contextlib import AsyncExitStack

import pytest

from ops.models import LogLine
from ops.streams import guard, log_feed, logs
from retrieval.models import ApiKey
from tests.ops.streams.reader import in_a_loop


async def log(*messages, **fields):
    lines = [LogLine(message=message, **fields) for message in messages]
    return await LogLine.objects.abulk_create(lines)


@in_a_loop
async def test_a_reader_gets_new_lines_with_their_fields(reader):
    await log("old")
    async with reader("/admin/logs") as stream:
        [line] = await log("new\nline", job_id="j1", queue="router_queue", request_id="r1")

        assert await stream.data(1) == [
            {
                "id": line.id,
                "level": "INFO",
                "message": "new\nline",
                "timestamp": line.created_at.isoformat(),
                "job_id": "j1",
                "queue": "router_queue",
                "request_id": "r1",
                "trace_id": None,
            }
        ]


@in_a_loop
async def test_heartbeats_keep_coming_and_mark_the_readers_place(reader, monkeypatch):
    monkeypatch.setattr(logs, "HEARTBEAT_SECONDS", 0.01)
    [line] = await log("old")

    async with reader("/admin/logs") as stream:
        for _ in range(3):
            event = await stream.event()
            assert (event["event"], event["id"]) == ("heartbeat", str(line.id))
            assert re.fullmatch(r"heartbeat \d+", event["data"])


@pytest.mark.parametrize("query", ["level=warning", "queue=ops_queue", "job_id=j1", "q=WANT"])
@in_a_loop
async def test_a_filter_applies_to_recent_and_new_lines_alike(reader, query):
    wanted = {"level": logging.ERROR, "queue": "ops_queue", "job_id": "j1"}
    await log("wanted 0", "wanted 1", "wanted 2", **wanted)
    await log("other")

    async with reader(f"/admin/logs?tail=2&{query}") as stream:
        assert await stream.messages(2) == ["wanted 1", "wanted 2"]
        await log("other")
        await log("wanted 3", **wanted)
        assert await stream.messages(1) == ["wanted 3"]


@in_a_loop
async def test_a_reader_resumes_after_its_last_id_without_gap_or_repeat(reader):
    seen, *_ = await log(*range(250))

    async with reader("/admin/logs?tail=5", **{"last-event-id": str(seen.id)}) as stream:
        await log("live")
        assert await stream.messages(250) == [*map(str, range(1, 250)), "live"]


@in_a_loop
async def test_an_id_from_the_future_does_not_hide_new_lines(reader):
    async with reader(f"/admin/logs?last_event_id={10**30}") as stream:
        await log("new")
        assert await stream.messages(1) == ["new"]


@in_a_loop
async def test_a_burst_larger_than_the_feeds_memory_arrives_whole(reader, monkeypatch):
    monkeypatch.setattr(log_feed, "REMEMBERED_LINES", 20)

    async with reader("/admin/logs") as stream:
        await log(*range(700))
        assert await stream.messages(700) == list(map(str, range(700)))


@in_a_loop
async def test_open_streams_hold_no_threads_and_the_last_to_leave_stops_the_polling(reader):
    before = threading.active_count()

    async with AsyncExitStack() as stack:
        streams = [await stack.enter_async_context(reader("/admin/logs")) for _ in range(30)]
        await log("to all")
        assert [await stream.messages(1) for stream in streams] == [["to all"]] * 30
        assert threading.active_count() < before + 10

    assert not log_feed._feeds


@in_a_loop
async def test_a_stream_ends_when_its_key_is_deleted(reader, monkeypatch):
    monkeypatch.setattr(guard, "RECHECK_SECONDS", 0.01)

    async with reader("/admin/logs") as stream:
        await log("allowed")
        assert await stream.messages(1) == ["allowed"]
        await ApiKey.objects.all().adelete()
        assert await stream.event() is None


@pytest.mark.parametrize(
    "query", ["level=loud", "tail=-1", "tail=9999", "last_event_id=x", "q=%00"]
)
def test_a_bad_query_is_refused(api, query):
    response = api.get(f"/admin/logs?{query}", headers={"Accept": "text/event-stream"})

    assert response.status_code == 422
    assert response.json()["detail"][0]["loc"] == ["query", query.partition("=")[0]]
