"""What still works while a dependency is dead or hung, and what follows when it is back."""

import json
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from tests.support import harm
from tests.support.waiting import eventually

BACKENDS = [
    pytest.param(harm.MILVUS, "milvus", "Milvus", id="milvus"),
    pytest.param(harm.TEXT_MODEL, "text_model", "text model", id="model"),
]


@pytest.fixture
def kb(stack):
    """A KB with one document, on a stack that is well again afterwards."""
    kb = stack.create_kb()
    stack.ingest("holiday.txt", "Employees may take twenty days of paid holiday.", kb=kb)
    yield kb
    stack.wait_until_ready()


def down(stack):
    dependencies = stack.call("GET", "/health")["dependencies"]
    return {name for name, finding in dependencies.items() if finding["status"] == "down"}


def names(reply):
    return [hit["file_name"] for hit in reply["sources"]["text"]]


def assert_only_keywords_answer(stack, kb, *, blaming):
    reply = stack.search("holiday", kb_name=kb)
    assert names(reply) == ["holiday.txt"]
    [missing] = reply["degraded"]
    assert missing["component"] == "dense"
    assert blaming in missing["reason"]


def assert_succeeds_at_the_first_attempt(stack, job_id):
    job = stack.wait_for(job_id)
    assert (job["status"], job["attempts"]) == ("success", 1), job["logs"]


@pytest.mark.parametrize(("service", "probe", "label"), BACKENDS)
def test_with_a_backend_dead_keywords_answer_and_jobs_wait_for_it(stack, kb, service, probe, label):
    with harm.dead(stack, service):
        job_id = stack.upload("cars.txt", f"Visitors park behind {kb}.", kb=kb)["job_id"]

        assert_only_keywords_answer(stack, kb, blaming=label)
        assert probe in down(stack)
        eventually(lambda: label in (stack.job(job_id)["waiting_reason"] or ""))
        assert names(stack.search("visitors", kb_name=kb)) == ["cars.txt"]

    assert_succeeds_at_the_first_attempt(stack, job_id)
    assert names(stack.search_in_full("where do guests leave a car?", kb_name=kb))[0] == "cars.txt"


@pytest.mark.parametrize(("service", "probe", "label"), BACKENDS)
def test_with_a_backend_hung_keywords_answer_and_jobs_resume_later(
    stack, kb, service, probe, label
):
    with harm.hung(stack, service):
        job_id = stack.upload("cars.txt", f"Visitors park behind {kb}.", kb=kb)["job_id"]

        assert_only_keywords_answer(stack, kb, blaming=label)
        assert probe in down(stack)
        stack.wait_for(job_id, "embedding", "indexing", "retrying")

    assert_succeeds_at_the_first_attempt(stack, job_id)
    assert names(stack.search_in_full("where do guests leave a car?", kb_name=kb))[0] == "cars.txt"


def test_health_checks_of_a_hung_server_share_one_probe(stack):
    port = json.loads((stack.data_dir / "run" / "ports.json").read_text())["text_model"]
    web = stack.service(harm.WEB)

    def calls_to_the_model():
        """Each thread that waits for the server holds a connection to it."""
        return sum(link.raddr[1:] == (port,) for link in web.net_connections())

    with harm.hung(stack, harm.TEXT_MODEL), ThreadPoolExecutor(12) as clients:
        most = before = calls_to_the_model()
        checks = [clients.submit(down, stack) for _ in range(12)]
        while not all(check.done() for check in checks):
            most = max(most, calls_to_the_model())
            time.sleep(0.1)

    assert all("text_model" in check.result() for check in checks)
    assert most <= before + 2


def test_a_wiped_milvus_is_refilled_without_the_model(stack, kb):
    def refilled():
        repairs = stack.call("GET", "/tasks", params={"pipeline": "repair", "status": "success"})
        return {job["job_id"] for job in repairs["items"]}

    earlier = refilled()
    with harm.frozen(model := stack.service(harm.TEXT_MODEL)):
        harm.wipe_milvus(stack)
        eventually(lambda: stack.service(harm.MILVUS))
        # It has restarted Milvus, and must not now replace the model server.
        with harm.frozen(psutil.Process(stack.process.pid)):
            eventually(lambda: refilled() - earlier)
            assert model.status() == psutil.STATUS_STOPPED

    assert names(stack.search_in_full("vacation allowance", kb_name=kb)) == ["holiday.txt"]


def test_a_collection_that_milvus_died_creating_is_made_again(stack, kb):
    collection = stack.data_dir / "milvus" / "collections" / "eagle_text"
    with harm.dead(stack, harm.MILVUS):
        # It makes the folder first, and writes the schema next.
        shutil.rmtree(collection)
        collection.mkdir()

    assert names(stack.search_in_full("vacation allowance", kb_name=kb)) == ["holiday.txt"]


@pytest.mark.parametrize("trouble", ["dead", "hung"])
def test_an_upload_is_accepted_without_redis_and_processed_when_it_is_back(cluster, trouble):
    kb, redis = cluster.create_kb(), cluster.redis
    hang = harm.frozen(psutil.Process(redis.process.pid))

    with harm.stopped(redis) if trouble == "dead" else hang:
        job_id = cluster.upload("a.txt", "Tides follow the moon.", kb=kb)["job_id"]
        assert "redis" in down(cluster)

    assert_succeeds_at_the_first_attempt(cluster, job_id)
    cluster.wait_until_ready()


def test_without_postgresql_requests_get_503_until_it_is_back(cluster):
    kb = cluster.create_kb()
    upload = {"data": {"kb_name": kb}, "files": {"file": ("a.txt", b"Glaciers move slowly.")}}

    with harm.stopped(cluster.postgres), ThreadPoolExecutor() as clients:
        replies = [
            clients.submit(cluster.http.post, "/ingest", **upload),
            clients.submit(cluster.http.post, "/search", json={"query": "glaciers"}),
        ]
        assert "postgres" in down(cluster)
        assert [reply.result().status_code for reply in replies] == [503, 503]
        assert "database is unavailable" in replies[0].result().json()["detail"]

    cluster.wait_until_ready()
    receipt = cluster.call("POST", "/ingest", **upload)
    assert not receipt["dedup_hit"]
    assert_succeeds_at_the_first_attempt(cluster, receipt["job_id"])
