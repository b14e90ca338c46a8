import pytest

from ingest.models import DeadLetter
from retrieval.errors import PermanentError
from tests.ops.console.pages import names, press, texts, words


@pytest.fixture
def dead(failing):
    locked = PermanentError("password_required", "It is encrypted.")
    return [failing("a.txt"), failing("b.txt"), failing("locked.pdf", locked)]


def outcomes():
    return list(DeadLetter.objects.order_by("id").values_list("outcome", flat=True))


def test_letters_are_grouped_by_cause_with_the_commonest_first(viewer, dead):
    page = viewer.get("/admin/dead-letters/?cause=password_required")

    assert texts(page, ".causes :is(.figure, a)") == ["2", "Corrupt file", "1", "Password required"]
    assert names(page) == ["locked.pdf"]


def test_a_whole_cause_is_replayed_and_each_job_is_recorded(operator, dead):
    press(operator, "/admin/dead-letters/replay/", cause="corrupt_file")

    assert outcomes() == ["replayed", "replayed", "open"]
    assert sorted(names(operator.get("/admin/activity/?user=otto"))) == ["a.txt", "b.txt"]


def test_a_selection_is_discarded(operator, dead):
    press(operator, "/admin/dead-letters/discard/", job=[dead[0].pk, dead[2].pk])

    assert outcomes() == ["discarded", "open", "discarded"]


@pytest.mark.parametrize("selection", [{}, {"job": ""}, {"job": "gone"}, {"cause": " "}])
def test_an_empty_selection_does_not_mean_everything(selection, operator, dead):
    press(operator, "/admin/dead-letters/discard/", **selection)

    assert outcomes() == ["open"] * 3


def test_a_second_replay_is_skipped(operator, dead):
    press(operator, "/admin/dead-letters/replay/", job=dead[0].pk)

    again = press(operator, "/admin/dead-letters/replay/", job=dead[0].pk)

    assert "Skipped 1 job. No open dead letter matches." in words(again)
