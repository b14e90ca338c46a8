import asyncio
import threading

import pytest

from retrieval.inference.lanes import Lane, Priority


def test_it_lets_requests_take_turns():
    lane = Lane(Priority.INGEST, threads=1)
    done = []

    async def two_requests():
        await asyncio.gather(lane.map(done.append, "aaaaaa"), lane.map(done.append, "bb"))

    asyncio.run(two_requests())

    assert "".join(done).endswith("aaa")


def test_it_gives_every_thread_to_a_lone_request():
    lane = Lane(Priority.INGEST, threads=3)
    all_running = threading.Barrier(3, timeout=30)

    arrivals = asyncio.run(lane.map(lambda _: all_running.wait(), range(3)))

    assert sorted(arrivals) == [0, 1, 2]


def test_it_goes_on_after_a_unit_fails():
    lane = Lane(Priority.QUERY, threads=1)

    with pytest.raises(ExceptionGroup):
        asyncio.run(lane.map(int, ["1", "one"]))

    assert asyncio.run(lane.map(int, ["2", "3"])) == [2, 3]
