import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from ingest.jobs import leases
from ingest.models import Pipeline, Queue, Status, TaskAudit
from ingest.services import jobs
from ops.console import filters
from ops.console.paging import PAGE_SIZE
from retrieval.errors import TransientError
from tests.ops.console.pages import REFRESH, names, press, texts, words


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("", ["queued.txt", "running.txt", "retrying.txt", "failed.txt"]),
        ("state=running", ["running.txt"]),
        ("state=queued", ["queued.txt"]),
        ("state=retrying&queue=router_queue", ["retrying.txt"]),
        ("state=failed&kb=default&kind=router", ["failed.txt"]),
        ("q=RUNN", ["running.txt"]),
        ("queue=knowhere_queue", []),
        ("kind=rebuild", []),
        ("kb=other", []),
    ],
)
def test_the_url_filters_the_list(query, expected, viewer, failing, submit):
    failing("failed.txt")
    failing("retrying.txt", TransientError("busy", "Try later."))
    submit("running.txt", "One.")
    leases.claim(Queue.ROUTER, worker="test")
    submit("queued.txt", "Two.")

    assert names(viewer.get(f"/admin/jobs/?{query}")) == expected


def test_a_bad_filter_is_explained(viewer):
    reply = viewer.get("/admin/jobs/?state=sideways&page=-3&q=%00")

    assert "sideways is not one of the available choices" in words(reply)


def test_a_job_is_found_by_its_id_the_start_of_it_or_its_documents(viewer, submit):
    job = submit("a.txt", "One.")
    submit("b.txt", "Two.")

    for text in (job.pk, job.pk[:8], job.document_id):
        assert names(viewer.get(f"/admin/jobs/?q={text}")) == ["a.txt"]


def test_a_search_by_name_says_where_it_stopped_and_can_go_on(viewer, submit, monkeypatch):
    monkeypatch.setattr(filters, "SEARCHED_JOBS", 1)
    submit("report-old.txt", "One.")
    submit("report-new.txt", "Two.")

    recent = viewer.get("/admin/jobs/?q=report")

    assert names(recent) == ["report-new.txt"]
    assert "Search all of them" in words(recent)
    assert len(names(viewer.get("/admin/jobs/?q=report&older=1"))) == 2


def test_pages_hold_every_job_once_in_a_fixed_number_of_queries(viewer, submit):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            viewer.get("/admin/jobs/")
        return len(captured)

    submit("first.txt", "First.")
    with_one_job = queries()
    for number in range(PAGE_SIZE):
        submit(f"{number}.txt", str(number))

    assert queries() == with_one_job
    assert len(names(viewer.get("/admin/jobs/"))) == PAGE_SIZE
    assert names(viewer.get("/admin/jobs/?page=2")) == ["first.txt"]


def test_a_dismissed_job_never_shows(viewer, submit):
    job = submit("a.txt", "One.")

    jobs.dismiss(job_id=job.pk)

    assert names(viewer.get(f"/admin/jobs/?q={job.pk}")) == []
    missing = viewer.get(f"/admin/jobs/{job.pk}/")
    assert (missing.status_code, "There is no such page" in words(missing)) == (404, True)


def test_the_story_gives_the_error_its_traceback_and_the_next_attempt(viewer, failing):
    job = failing("a.txt", TransientError("busy", "The service is busy."))

    story = viewer.get(f"/admin/jobs/{job.pk}/")

    assert "Waiting to try again after attempt 1. The next attempt is due in" in words(story)
    assert texts(story, ".story .warning p")[0].startswith("Attempt 1 of 4 failed")
    assert "TransientError: The service is busy." in texts(story, ".story pre")[0]


def test_the_story_says_why_a_job_waits(viewer, submit):
    job = submit("a.txt", "One.")
    jobs.pause(queue=Queue.ROUTER)

    assert "router_queue is paused." in words(viewer.get(f"/admin/jobs/{job.pk}/"))


def test_a_job_and_its_sub_job_link_to_each_other(viewer, submit):
    job = submit("a.txt", "One.")
    figures = TaskAudit.objects.create(
        pk=f"{job.pk}:visual", pipeline=Pipeline.REBUILD, subject="figures", name="Its figures"
    )

    assert names(viewer.get(f"/admin/jobs/{job.pk}/")) == ["Its figures"]
    assert "a.txt" in texts(viewer.get(f"/admin/jobs/{figures.pk}/"), ".facts a")


def test_retrying_a_selection_skips_what_has_not_failed_and_names_the_user(
    operator, failing, submit
):
    failed, waiting = failing("bad.txt"), submit("a.txt", "One.")

    reply = press(operator, "/admin/jobs/retry/", job=[failed.pk, waiting.pk])

    assert "Retried 1 job. Skipped 1 job. Only a failed job can be retried." in words(reply)
    assert TaskAudit.objects.get(pk=failed.pk).status == Status.PENDING
    assert "Retried by otto" in words(operator.get(f"/admin/jobs/{failed.pk}/"))
    assert "by otto" not in words(operator.get(f"/admin/jobs/{waiting.pk}/"))


def test_a_cancelled_job_can_be_retried_but_not_cancelled(operator, submit):
    job = submit("a.txt", "One.")

    press(operator, "/admin/jobs/cancel/", job=job.pk)

    story = operator.get(f"/admin/jobs/{job.pk}/")
    assert texts(story, ".heading .status, .heading button") == ["Cancelled", "Retry"]


def test_a_refresh_leaves_a_message_for_the_page_that_it_was_meant_for(operator, submit):
    operator.post("/admin/jobs/cancel/", {"job": submit("a.txt", "One.").pk})

    assert "Cancelled 1 job." not in words(operator.get("/admin/jobs/", headers=REFRESH))
    assert "Cancelled 1 job." in words(operator.get("/admin/jobs/"))
