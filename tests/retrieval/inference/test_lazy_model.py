import asyncio
import sys

import psutil
import pytest

from retrieval.inference.errors import ModelError
from retrieval.inference.lanes import Priority
from retrieval.inference.lazy_model import LazyModel

QUERY, INGEST = Priority.QUERY, Priority.INGEST


@pytest.fixture
def run():
    with asyncio.Runner() as runner:
        yield runner.run


@pytest.fixture
def toy(run):
    made = []

    def toy(options=(), *, idle_seconds=None, **limits):
        path = "tests.retrieval.inference.toy_model:Toy"
        made.append(
            LazyModel(
                "Toy", path, dict(options), loads_at=INGEST, idle_seconds=idle_seconds, **limits
            )
        )
        return made[-1]

    yield toy
    for model in made:
        model.close()


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.01)


def test_it_runs_only_while_it_is_used(toy, run):
    model = toy(idle_seconds=0.05)
    assert model.state == "loads on first use"

    first, _ = run(model.call("process", None, INGEST))
    run(until(lambda: not psutil.pid_exists(first)))

    assert model.state == "loads on first use"
    assert run(model.call("process", None, INGEST))[0] != first


@pytest.mark.parametrize(("method", "cause"), [("crash", "crashed"), ("wait", "no answer")])
def test_a_crash_or_a_hang_costs_one_request(toy, run, tmp_path, method, cause):
    model = toy(call_limit=1)

    async def two_calls():
        calls = [model.call(method, tmp_path / "never", INGEST), model.call("divide", 2, INGEST)]
        return await asyncio.gather(*calls, return_exceptions=True)

    failure, result = run(two_calls())

    assert isinstance(failure, ModelError)
    assert cause in str(failure)
    assert result == 0.5


def test_an_error_leaves_the_model_loaded(toy, run):
    model = toy()

    with pytest.raises(ModelError, match="ZeroDivisionError"):
        run(model.call("divide", 0, QUERY))

    assert model.state == "loaded"


def test_a_failure_to_load_is_told(toy, run):
    model = toy({"broken": True})

    with pytest.raises(ModelError, match="weights are missing"):
        run(model.call("divide", 1, QUERY))

    assert model.state == "failed (The weights are missing.)"


def test_loading_goes_on_when_its_query_gives_up(toy, run, tmp_path):
    model = toy({"gate": tmp_path / "gate"})

    with pytest.raises(TimeoutError):
        run(asyncio.wait_for(model.call("divide", 1, QUERY), 0.05))
    assert model.state == "loading"
    (tmp_path / "gate").touch()

    assert run(model.call("divide", 4, QUERY)) == 0.25


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere, niceness is the whole process's")
def test_a_query_overtakes_ingestion(toy, run, tmp_path):
    model = toy()

    async def overtake():
        _, usual = await model.call("process", None, INGEST)
        ingestion = asyncio.create_task(model.call("wait", tmp_path / "gate", INGEST))
        await asyncio.sleep(0.05)
        _, urgent = await model.call("process", None, QUERY)
        (tmp_path / "gate").touch()
        await ingestion
        return urgent, usual

    urgent, usual = run(overtake())

    assert urgent < usual or usual == 19
