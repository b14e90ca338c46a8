import pytest

from ingest.jobs import states
from ingest.models import Notification, Status, TaskAudit
from tests.ingest.jobs.acts import reloaded


@pytest.mark.parametrize(
    ("start", "end"),
    [
        *((Status.SUCCESS, status) for status in Status),
        (Status.EMBEDDING, Status.SUCCESS),
        (Status.RETRYING, Status.SUCCESS),
        (Status.FAILED, Status.SUCCESS),
        (Status.INDEXING, Status.RENDERING),
    ],
)
def test_an_illegal_transition_raises_and_writes_nothing(submit, start, end):
    job = submit("a.txt", "a")
    TaskAudit.objects.update(status=start)

    with pytest.raises(states.IllegalTransition):
        states.transition(reloaded(job), end, "no")

    assert (reloaded(job).status, job.events.count()) == (start, 1)


def test_the_loser_of_a_race_is_refused(submit):
    job = submit("a.txt", "a")
    stale = reloaded(job)
    states.transition(job, Status.FAILED, "first")

    with pytest.raises(states.IllegalTransition):
        states.transition(stale, Status.RENDERING, "second")

    assert reloaded(job).status == Status.FAILED


def test_the_event_the_document_and_one_notification_follow_the_job(submit):
    job = submit("a.txt", "a", password="secret")
    seen = []
    for status in (Status.RENDERING, Status.RETRYING, Status.PENDING, Status.INDEXING):
        states.transition(job, status, status)
        seen.append(reloaded(job.document).status)
    assert not Notification.objects.exists()

    states.transition(job, Status.SUCCESS, "done")

    assert seen == ["indexing", "indexing", "pending", "indexing"]
    assert (reloaded(job.document).status, reloaded(job.document).password) == ("ready", "")
    assert job.events.last().status == Status.SUCCESS
    assert [(n.type, n.job_id) for n in Notification.objects.all()] == [("ingest_complete", job.pk)]
