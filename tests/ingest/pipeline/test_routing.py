import pytest

from eagle_site.config.ingest import SourceTypeRule
from ingest.jobs.execution import execute
from ingest.models import Queue
from ingest.services import knowledge_bases
from retrieval.errors import PermanentError
from tests.ingest.jobs.acts import claim, fail, reloaded
from tests.pictures import disc, make_scan
from tests.samples import make_docx, make_pdf

TYPED = "The ferry leaves the harbour at noon, and is back before the evening tide. " * 8
PAGE = "<!doctype html><html><body><p>The ferry leaves at noon.</p></body></html>"


@pytest.fixture
def route(submit):
    def route(name, content, **options):
        job = submit(name, content, **options)
        execute(claim(Queue.ROUTER))
        return reloaded(job.document).pipeline, job.events.last().message

    return route


@pytest.mark.parametrize(
    ("name", "content", "pipeline", "reason"),
    [
        ("a.pdf", make_pdf([TYPED]), "knowhere", "1 of 1 pages sampled have typed text"),
        ("a.pdf", make_scan(["Hello"]), "pixelrag", "0 of 1 pages sampled have typed text"),
        ("a.docx", make_scan(["Hello"]), "pixelrag", "0 of 1 pages"),
        ("a.pdf", make_pdf([TYPED], password="secret"), "knowhere", "could not be probed"),
        ("a.DOCX", make_docx([TYPED]), "knowhere", "extension is docx"),
        ("a.png", disc("red"), "pixelrag", "extension is png"),
        ("photo", disc("red"), "pixelrag", "content"),
        ("a.html", PAGE, "pixelrag", "extension is html"),
        ("export.xls", PAGE, "knowhere", "extension is xls"),
        ("a.log", TYPED, "knowhere", "default"),
        ("PixelRAG:a.pdf", make_pdf([TYPED]), "pixelrag", "prefix"),
        ("knowhere:a.png", disc("red"), "knowhere", "prefix"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_the_route_and_its_reason(route, name, content, pipeline, reason):
    routed, message = route(name, content)

    assert routed == pipeline
    assert reason in message


def test_a_file_that_failed_is_routed_anew_when_it_is_uploaded_again(route, submit):
    route("knowhere:a.png", disc("red"))
    fail(claim(Queue.KNOWHERE), PermanentError("no_text", "There is no text."))

    assert route("a.png", disc("red"))[0] == "pixelrag"


def test_a_prefix_is_not_part_of_the_name(submit):
    assert submit("pixelrag:a.pdf", make_pdf([TYPED])).document.name == "a.pdf"


@pytest.mark.parametrize(("ratio", "pipeline"), [(0.25, "knowhere"), (0.3, "pixelrag")])
def test_each_kb_says_how_many_pages_must_be_typed(route, kb, ratio, pipeline):
    knowledge_bases.update_kb(kb=kb, pdf_text_page_ratio=ratio)

    assert route("a.pdf", make_pdf([TYPED, "", "", ""]))[0] == pipeline


@pytest.mark.parametrize(
    ("mode", "pipeline"),
    [("text", "knowhere"), ("visual", "pixelrag"), ("hybrid", "knowhere,pixelrag")],
)
def test_the_mode_comes_before_the_content(route, config, mode, pipeline):
    config.router.mode = mode

    assert route("a.png", disc("red"))[0] == pipeline


def test_the_source_type_is_the_hint_or_else_the_first_rule_that_matches(submit, config):
    config.ingest.source_type.rules = [SourceTypeRule(keywords=["Invoice"], source_type="Finance")]

    jobs = [
        submit("INVOICE 7.txt", "a"),
        submit("invoice 8.txt", "b", source_type=" Legal "),
        submit("letter.txt", "c"),
    ]

    assert [job.document.source_type for job in jobs] == ["finance", "legal", "other"]
