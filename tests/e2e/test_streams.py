import json
import sqlite3
from contextlib import closing, contextmanager
from itertools import islice

import psycopg
import pytest
from httpx_sse import connect_sse
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from ops.telemetry.log_table import TAKE_TURNS
from tests.support.waiting import eventually

INSERT = (
    "INSERT INTO log_line (created_at, level, message, job_id, queue, request_id, trace_id) "
    "VALUES (CURRENT_TIMESTAMP, 20, '{message}', '{job_id}', '', '', '')"
)
# Each is 5 s without a line, so this only ends a test that would hang.
MAX_HEARTBEATS = 12


def log_lines(events):
    heartbeats = 0
    for name, data in events:
        if name == "log":
            yield data
        heartbeats += name == "heartbeat"
        assert heartbeats < MAX_HEARTBEATS


@contextmanager
def sse_log(stack, query="", **headers):
    with connect_sse(stack.http, "GET", f"/admin/logs?{query}", headers=headers) as source:
        yield log_lines((it.event, it.event == "log" and it.json()) for it in source.iter_sse())


@contextmanager
def socket_log(stack, query="", **options):
    url = f"ws://127.0.0.1:{stack.port}/admin/logs?{query}"
    headers = {"Authorization": f"Bearer {stack.key}"}
    with connect(url, additional_headers=headers, proxy=None, close_timeout=1, **options) as link:
        yield log_lines((frame["event"], frame["data"]) for frame in map(json.loads, link))


def story(lines, job):
    """The job's lines, until there is one for each of its events."""
    return list(islice((it for it in lines if it["job_id"] == job["job_id"]), len(job["logs"])))


@pytest.mark.parametrize("log", [sse_log, socket_log])
def test_a_job_is_followed_live_from_its_request_through_two_workers(each_stack, log):
    form = {"data": {"kb_name": each_stack.create_kb()}, "files": {"file": ("a.txt", b"Words.")}}

    with log(each_stack) as lines:
        response = each_stack.http.post("/ingest", **form)
        job = each_stack.wait_for(response.json()["job_id"])
        told = story(lines, job)

    assert {line["message"] for line in told} == {f"a.txt: {it['msg']}" for it in job["logs"]}
    assert {line["queue"] for line in told} == {None, "router_queue", "knowhere_queue"}
    assert {line["request_id"] for line in told} == {response.headers["X-Request-ID"]}
    [trace_id] = {line["trace_id"] for line in told}
    assert len(trace_id) == 32


def test_beat_and_commands_log_there_too(stack, tmp_path):
    (tmp_path / "by-command.txt").write_text("Words.")
    stack.manage("ingest", tmp_path / "by-command.txt", "--kb", stack.create_kb())

    for message in ("Beat has started", "by-command.txt: Accepted"):
        with sse_log(stack, f"tail=1&q={message}") as lines:
            assert next(lines)["message"] == message


def test_another_site_cannot_open_the_socket(stack):
    with pytest.raises(InvalidStatus, match="403"), socket_log(stack, origin="https://a.example"):
        pass


def test_the_task_stream_ends_with_the_job(stack):
    job_id = stack.upload("a.txt", "Words.", kb=stack.create_kb())["job_id"]

    with connect_sse(stack.http, "GET", f"/tasks/{job_id}/stream") as source:
        *_, last = source.iter_sse()

    assert (last.event, last.json()["status"], last.json()["progress"]) == (
        ("progress", "success", 100)
    )


def test_the_log_stream_outlasts_redis(cluster):
    kb = cluster.create_kb()

    with sse_log(cluster, "q=Accepted") as opened_before:
        cluster.redis.stop()
        try:
            with sse_log(cluster, "q=Accepted") as opened_during:
                job_id = cluster.upload("a.txt", "Words.", kb=kb)["job_id"]
                for lines in (opened_before, opened_during):
                    assert any(line["job_id"] == job_id for line in lines)
        finally:
            cluster.redis.start()
            cluster.wait_until_ready()


def test_a_line_that_commits_late_is_not_passed_over(cluster):
    kb = cluster.create_kb()
    waiting_writers = "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"

    with sse_log(cluster, "q=late.txt") as lines, psycopg.connect(cluster.postgres.url) as slow:
        slow.execute(TAKE_TURNS + INSERT.format(message="before late.txt", job_id=""))
        cluster.upload("late.txt", "Words.", kb=kb)
        eventually(lambda: slow.execute(waiting_writers).fetchone()[0])
        slow.commit()

        first, second = islice(lines, 2)

    assert (first["message"], first["id"] < second["id"]) == ("before late.txt", True)


@pytest.fixture
def flood(stack):
    """So many large lines, of the job `flood`."""
    count = 6000
    with closing(sqlite3.connect(stack.data_dir / "eagle.sqlite3", timeout=30)) as database:
        with database:
            database.executemany(INSERT.format(message="x" * 8000, job_id="flood"), [()] * count)
        yield count
        with database:
            database.execute("DELETE FROM log_line WHERE job_id = 'flood'")


@pytest.mark.parametrize("log", [sse_log, socket_log])
def test_a_reader_that_stalls_costs_no_memory_and_misses_nothing(stack, flood, log):
    web, query = stack.service("serve_web"), "job_id=flood&last_event_id=0"

    def read_all(lines):
        return len({line["id"] for line in islice(lines, flood)})

    with log(stack, query) as stalled:
        before = web.memory_info().rss
        # By the time that another has read it all, the server has had its chance to overreach.
        with sse_log(stack, query) as prompt:
            assert read_all(prompt) == flood
        assert web.memory_info().rss - before < flood * 8000 / 2
        assert read_all(stalled) == flood
