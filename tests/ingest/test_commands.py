from io import StringIO

from django.core.management import call_command

from ingest.jobs import creation, states
from ingest.models import Pipeline, Status
from retrieval.models import Document


def test_ingest_says_which_pictures_are_missing_and_why(work, submit, kb, tmp_path):
    (path := tmp_path / "a.txt").write_text("Harbour dues")
    waiting, lost = submit("a.txt", "Harbour dues").document, submit("b.txt", "Tides").document
    work()
    Document.objects.filter(pk=waiting.pk).update(figures_status="pending")
    Document.objects.filter(pk=lost.pk).update(figures_status="failed")
    follower = creation.start_job(Pipeline.FIGURES, subject=waiting.pk, name="a.txt", kb=kb)
    states.transition(follower, Status.RETRYING, "", error="Cannot download the model.")
    out = StringIO()

    call_command("ingest", path, "--kb", kb.name, stdout=out, stderr=out)

    assert out.getvalue().splitlines()[1:] == [
        "The pictures of 1 document are still to come.",
        "They are held up: Cannot download the model.",
        "The pictures of 1 document are missing. `replay_deadletters --dry-run` says why.",
    ]
