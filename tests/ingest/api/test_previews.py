import os
from io import BytesIO

import pytest
from asgiref.sync import async_to_sync
from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import Image

from ingest.isolation import isolated
from ingest.jobs.execution import execute
from ingest.models import Queue
from ingest.parsing import UnreadableFile
from tests.ingest.jobs.acts import claim
from tests.pictures import disc
from tests.samples import make_pdf


@async_to_sync
async def body_of(response):
    return b"".join([piece async for piece in response.streaming_content])


def validate(api, name, content):
    form = {"file": SimpleUploadedFile(name, content)}
    return api.post("/ingest/validate/file", form, format="multipart")


@pytest.mark.parametrize(
    ("name", "content", "kind", "pages"),
    [
        ("a", make_pdf(["a", "b"]), "pdf", 2),
        ("a.txt", disc("red"), "image", 1),
        ("a.md", b"# A", "other", None),
    ],
    ids=["pdf", "image", "text"],
)
def test_a_file_is_validated_by_its_content(api, name, content, kind, pages):
    verdict = validate(api, name, content).json()

    assert (verdict["ok"], verdict["resource_kind"], verdict["page_count"]) == (True, kind, pages)
    assert verdict["size_bytes"] == len(content)


@pytest.mark.parametrize(
    ("content", "code"),
    [(make_pdf(["a"] * 3), "pdf_too_many_pages"), (make_pdf(["a"])[:300], "pdf_unreadable")],
    ids=["long", "damaged"],
)
def test_a_pdf_that_would_fail_is_refused(api, config, content, code):
    config.ingest.limits.max_pdf_pages = 2

    reply = validate(api, "a.pdf", content)

    assert (reply.status_code, reply.json()["detail"]["code"]) == (422, code)


def test_a_reader_that_crashes_does_not_take_the_web_server_with_it():
    with pytest.raises(UnreadableFile, match="crashes"):
        isolated(os._exit, 1)


@pytest.mark.parametrize("name", ['报告 "1".html', "a.svg", "a.pdf"])
def test_an_original_can_run_no_script(api, submit, name):
    page = b"<html><script>alert(1)</script></html>"
    job = submit(name, page)

    reply = api.get(f"/documents/{job.document_id}/file")

    assert body_of(reply) == page
    assert reply["Content-Security-Policy"].startswith("sandbox;")
    assert reply["Content-Disposition"].startswith("inline")


def test_a_file_store_that_is_down_is_502(api, submit, settings, tmp_path):
    job = submit("a.txt", "Words.")
    gone = settings.STORAGES["default"] | {"OPTIONS": {"location": tmp_path / "unmounted"}}
    settings.STORAGES = settings.STORAGES | {"default": gone}

    assert api.get(f"/documents/{job.document_id}/file").status_code == 502


def test_any_page_of_a_pdf_can_be_shown(api, submit):
    job = submit("a.pdf", make_pdf(["One", "Two"]))
    execute(claim(Queue.ROUTER))

    second, third = (api.get(f"/documents/{job.document_id}/pages/{n}") for n in (2, 3))

    picture = Image.open(BytesIO(second.content))
    assert (picture.format, round(picture.height / picture.width, 2)) == ("JPEG", 1.41)
    assert third.status_code == 404


def test_the_structure_is_a_tree_and_a_table_is_a_page(api, work, submit):
    prose = "The ferry leaves at noon. " * 40
    table = "| Port | Fee |\n|---|---|\n| `<script>` | 5 |"
    job = submit("a.md", f"# Sea\n## Ferries\n{prose}\n# Fees\n{table}")
    work()
    url = f"/documents/{job.document_id}"

    structure = api.get(f"{url}/structure").json()

    sea, fees = structure["sections"]
    assert (sea["children"][0]["path"], fees["title"]) == ("a.md/Sea/Ferries", "Fees")
    assert sea["summary"].startswith("The ferry leaves")
    assert api.get(url).json()["extra"]["doc_nav"] == structure["sections"]
    page = api.get(f"{url}/chunks/{job.document.chunks.get(kind='table')}").text
    assert ("<td>5</td>" in page, "<script>" in page) == (True, False)
