import psycopg
import pytest

from tests.ingest.pipeline.tools import book
from tests.support.stack import Stack
from tests.support.waiting import eventually

NOTES = {
    "ferry.txt": "The ferry leaves at noon, and dogs travel free.",
    "cranes.md": "# Cranes\n\nNine cranes unload the ships by day and by night.",
    "dues.txt": "港口费用按船舶吨位收取。",
}
QUESTIONS = ["Can I bring my pet on the boat?", "lifting cargo", "吨位"]


def top_hits(installation, kb):
    replies = [installation.search_in_full(question, kb_name=kb) for question in QUESTIONS]
    return [[hit["chunk_id"] for hit in reply["sources"]["text"]] for reply in replies]


def run(installation, *command):
    result = installation.manage(*command)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.fixture(scope="module")
def interrupted(cluster, tmp_path_factory):
    """A backup of the cluster, and the job that was under way when it was taken."""
    kb, backup = cluster.create_kb(), tmp_path_factory.mktemp("backup") / "backup.tar"
    cluster.ingest("ferry.txt", NOTES["ferry.txt"], kb=kb)
    cluster.call("POST", "/queues/knowhere_queue/pause")
    try:
        job = cluster.job(cluster.upload("log.pdf", book(range(5)), kb=kb)["job_id"])
        run(cluster, "backup", backup)
    finally:
        cluster.call("POST", "/queues/knowhere_queue/resume")
    return backup, job


@pytest.fixture(scope="module")
def restored(cluster, interrupted, tmp_path_factory):
    """On SQLite and a folder, by way of another PostgreSQL database and another bucket."""
    backup, _ = interrupted
    with psycopg.connect(cluster.postgres.url, autocommit=True) as server:
        server.execute("CREATE DATABASE twin")
    dsn = f"{cluster.postgres.url.rpartition('/')[0]}/twin"
    twin = Stack(tmp_path_factory.mktemp("twin"), postgres__dsn=dsn, **cluster.s3.settings())
    embedded = Stack(tmp_path_factory.mktemp("restored"))
    run(twin, "restore", backup)
    run(twin, "restore", backup, "--replace")
    # The tables that were replaced are kept aside.
    assert twin.database.value("SELECT count(*) FROM pg_tables WHERE tablename = 'document'") == 2
    twin.database.close()
    run(twin, "backup", backup)
    run(embedded, "restore", backup)
    with embedded:
        embedded.call("POST", "/queues/knowhere_queue/resume")
        yield embedded


def test_a_backup_of_a_cluster_during_an_ingest_is_finished_elsewhere(
    cluster, interrupted, restored
):
    _, job = interrupted
    repairs = "SELECT count(*) FROM task_audit WHERE pipeline = 'repair' AND finished_at IS NULL"

    assert restored.wait_for(job["job_id"])["status"] == "success"
    eventually(lambda: not restored.database.value(repairs))
    run(restored, "verify")
    cluster.wait_for(job["job_id"])
    assert top_hits(restored, job["kb_name"])[0][0] == top_hits(cluster, job["kb_name"])[0][0]


def test_a_kb_moves_from_embedded_to_a_cluster_with_the_same_top_hits(restored, cluster, tmp_path):
    kb = restored.create_kb()
    for name, text in NOTES.items():
        restored.ingest(name, text, kb=kb)

    run(restored, "export_kb", kb, tmp_path / "kb.tar")
    run(cluster, "import_kb", tmp_path / "kb.tar")

    assert top_hits(cluster, kb) == top_hits(restored, kb)
    assert all(top_hits(cluster, kb))
