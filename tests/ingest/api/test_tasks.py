import pytest

from ingest.models import Queue
from ingest.services import documents, knowledge_bases
from retrieval.errors import TransientError
from tests.ingest.jobs.acts import claim, fail


def test_a_task_has_the_documented_fields(api, submit):
    job = submit("a.txt", "a")

    task = api.get(f"/tasks/{job.pk}").json()

    assert task.keys() >= {"created_at", "updated_at", "current", "total", "source_uri"}
    assert (task["pipeline"], task["status_phase"], task["progress"]) == ("router", "pending", 0)
    assert (task["error"], task["attempts"], task["cancelled"]) == (None, 0, False)
    assert task["waiting_reason"] == "There is no worker on router_queue."
    assert api.get(f"/tasks/{job.pk}/logs").json() == {"job_id": job.pk, "logs": task["logs"]}
    assert task["logs"][0]["msg"] == "Accepted"


def test_a_retrying_task_shows_its_error_and_next_attempt(api, submit):
    job = submit("a.txt", "a")
    fail(claim(), TransientError("busy", "It answered 503."))

    task = api.get(f"/tasks/{job.pk}").json()

    assert (task["status"], task["status_phase"], task["attempts"]) == ("retrying", "running", 1)
    assert task["error"] == "It answered 503."
    assert task["next_attempt_at"] > task["updated_at"]
    assert api.post(f"/tasks/{job.pk}/retry").status_code == 409


def test_the_list_is_filtered_paged_and_newest_first(api, submit, django_assert_max_num_queries):
    knowledge_bases.ensure_kb(name="other")
    made = [submit(f"report {n}%.txt", str(n)) for n in range(12)]
    submit("report.txt", "x", kb_name="other")

    def names(**query):
        return [task["name"] for task in api.get("/tasks", query).json()["items"]]

    assert names(kb_name="default", limit=2, offset=1) == ["report 10%.txt", "report 9%.txt"]
    assert names(q="T 3%") == names(q=str(made[3].document_id)) == ["report 3%.txt"]
    assert names(status="success") == []
    with django_assert_max_num_queries(8):
        assert len(names()) == 13


@pytest.mark.parametrize("query", [{"limit": 0}, {"limit": 501}, {"offset": "x"}, {"q": "\0"}])
def test_a_bad_query_is_422(api, query):
    response = api.get("/tasks", query)

    assert (response.status_code, response.json()["detail"][0]["loc"]) == (422, ["query", *query])


def test_cancel_and_retry(api, submit):
    path = f"/tasks/{submit('a.txt', 'a').pk}"

    cancelled = api.post(f"{path}/cancel").json()
    assert (cancelled["status"], cancelled["cancelled"]) == ("failed", True)
    assert claim() is None

    assert api.post(f"{path}/retry").json().items() >= {("status", "pending"), ("retried", True)}
    assert claim()


def test_a_finished_job_and_a_deletion_cannot_be_cancelled(work, api, submit):
    job = submit("a.txt", "Some text.")
    work()
    documents.delete_document(document_id=job.document_id)

    tasks = api.get("/tasks").json()["items"]

    assert [api.post(f"/tasks/{t['job_id']}/cancel").status_code for t in tasks] == [409, 409]


def test_deleting_a_task_drops_the_record_but_not_the_work(api, submit):
    job = submit("a.txt", "a")

    assert api.delete(f"/tasks/{job.pk}").json() == {"deleted": True}

    assert api.get(f"/tasks/{job.pk}").status_code == 404
    assert claim().job == job


def test_a_queue_is_paused_and_resumed(api, submit):
    submit("a.txt", "a")

    assert api.post("/queues/router_queue/pause").json()["paused"]
    assert claim(Queue.ROUTER) is None
    assert not api.post("/queues/router_queue/resume").json()["paused"]
    assert claim(Queue.ROUTER)
    assert api.post("/queues/ops_queue/pause").status_code == 404


def test_notifications_are_listed_and_marked_read(api, submit):
    for content in "abc":
        api.post(f"/tasks/{submit('a.txt', content).pk}/cancel")
    newest = api.get("/notifications").json()["items"][0]

    assert (newest["type"], newest["title"]) == ("ingest_failed", "a.txt was cancelled")
    assert api.patch(f"/notifications/{newest['id']}").json() == {"read": True}
    unread = api.get("/notifications", {"read": "false"}).json()
    assert (len(unread["items"]), unread["unread_count"]) == (2, 2)
    assert api.post("/notifications/read-all").json() == {"updated": 2}
