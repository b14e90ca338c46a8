"""Measures what open streams cost a search, and how soon a worker's line reaches a reader.

    python -m benchmarks.open_streams [--streams 200] [--rounds 3] [--cluster]

It starts an installation of its own. Rounds without and with streams alternate, so that a
machine that changes speed affects both alike. For the log streams, a small upload every second
keeps lines flowing; each task stream follows a job of its own, in a paused queue.
The readers run in another process, on the same machine.
"""

import argparse
import asyncio
import multiprocessing
import statistics
import threading
import time
from collections import defaultdict
from contextlib import contextmanager
from datetime import datetime
from itertools import count

from httpx_sse import connect_sse
from websockets.asyncio.client import connect

from benchmarks.installation import installation

SECONDS_PER_ROUND = 2
TOPICS = ["holiday", "parking", "backups", "invoices", "lighthouses", "typhoons", "salaries"]


async def read_events(port, key, path, opened):
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    request = f"GET {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {key}\r\n\r\n"
    writer.write(request.encode())
    assert b" 200 " in await reader.readline()
    opened.set()
    while await reader.read(2**16):
        pass
    raise ConnectionError("A stream ended")


async def read_frames(port, key, path, opened):
    headers = {"Authorization": f"Bearer {key}"}
    url = f"ws://127.0.0.1:{port}{path}"
    async with connect(url, additional_headers=headers, proxy=None) as link:
        opened.set()
        async for _ in link:
            pass
    raise ConnectionError("A socket closed")


def hold_streams(read, port, key, paths, ready):
    async def hold():
        async with asyncio.TaskGroup() as readers:
            for path in paths:
                readers.create_task(read(port, key, path, opened := asyncio.Event()))
                await opened.wait()
            ready.set()
            await asyncio.Event().wait()

    asyncio.run(hold())


@contextmanager
def streams_open(stack, read, paths):
    context = multiprocessing.get_context("spawn")
    ready = context.Event()
    process = context.Process(target=hold_streams, args=[read, stack.port, stack.key, paths, ready])
    process.start()
    try:
        assert ready.wait(60), "The streams did not open"
        yield
        assert process.is_alive(), "A reader failed"
    finally:
        process.kill()
        process.join()


@contextmanager
def steady_uploads(stack):
    kb, done = stack.create_kb(), threading.Event()

    def upload():
        for number in count():
            stack.upload(f"{number}.txt", f"Note number {number}.", kb=kb)
            if done.wait(1):
                return

    thread = threading.Thread(target=upload)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def search_times(stack):
    times, deadline = [], time.monotonic() + SECONDS_PER_ROUND
    while (started := time.monotonic()) < deadline:
        stack.search(f"What is our rule on {TOPICS[len(times) % len(TOPICS)]}?", kb_name="default")
        times.append(time.monotonic() - started)
    return times


def line_delays(stack, lines=20):
    delays = []
    with connect_sse(stack.http, "GET", "/admin/logs?queue=knowhere_queue") as source:
        for event in source.iter_sse():
            if event.event == "log":
                logged_at = datetime.fromisoformat(event.json()["timestamp"]).timestamp()
                delays.append(time.time() - logged_at)
            if len(delays) == lines:
                break
    return delays


def database_connections(stack, web):
    if postgres := stack.postgres:
        return sum(it.raddr[1:] == (postgres.port,) for it in web.net_connections())
    return sum(file.path.endswith(".sqlite3") for file in web.open_files())


def summary(seconds):
    p95 = statistics.quantiles(seconds, n=20)[-1]
    return f"median {statistics.median(seconds) * 1000:5.1f} ms, p95 {p95 * 1000:5.1f} ms"


def compare(stack, kinds, rounds):
    """The first kind of stream is the baseline."""
    web, times, held = stack.service("serve_web"), defaultdict(list), {}
    for _ in range(rounds):
        for name, (read, paths) in kinds.items():
            with streams_open(stack, read, paths):
                times[name] += search_times(stack)
                held[name] = f"{web.num_threads()} threads, {database_connections(stack, web)} DB"
    baseline = statistics.median(next(iter(times.values())))
    for name, seconds in times.items():
        ratio = statistics.median(seconds) / baseline
        print(f"{name:22} {summary(seconds)}, x{ratio:.2f}; {held[name]} connections", flush=True)


def measure(stack, streams, rounds):
    for topic in TOPICS:
        rules = (f"# Rule {n}\n\nRule {n} on {topic} applies to every office." for n in range(30))
        stack.ingest(f"{topic}.md", "\n\n".join(rules))
    search_times(stack)
    logs = ["/admin/logs"] * streams
    with steady_uploads(stack):
        kinds = {
            "ingesting, no streams": (read_events, []),
            "log streams": (read_events, logs),
            "log sockets": (read_frames, logs),
        }
        compare(stack, kinds, rounds)
        print(f"A worker's line arrives: {summary(line_delays(stack))}")

    stack.call("POST", "/queues/router_queue/pause")
    jobs = [stack.upload(f"{n}.txt", f"Waiting {n}.")["job_id"] for n in range(streams)]
    tasks = [f"/tasks/{job_id}/stream" for job_id in jobs]
    kinds = {"paused, no streams": (read_events, []), "task streams": (read_events, tasks)}
    compare(stack, kinds, rounds)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--streams", type=int, default=200)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--cluster", action="store_true", help="on PostgreSQL and Redis")
    options = parser.parse_args()
    with installation(cluster=options.cluster) as stack:
        measure(stack, options.streams, options.rounds)


if __name__ == "__main__":
    main()
