import pickle
import subprocess
import sys

import pytest

from ingest.parsing import Format, Limits, detect_format
from tests.ingest.parsing.files import encoded, make_zip, picture
from tests.samples import make_docx, make_pdf

CASES = [
    ("report.txt", make_pdf(["Hello"]), Format.PDF),
    ("download", b"HTTP junk\r\n" + make_pdf(["Hello"]), Format.PDF),
    ("about.txt", "Every PDF starts with %PDF-1.7 or the like.", Format.TEXT),
    ("minutes.doc", make_docx(["Hello"]), Format.DOCX),
    ("scan.pdf", encoded(picture(), "JPEG"), Format.IMAGE),
    ("cars.txt", "BMW makes cars.", Format.TEXT),
    ("export.xls", "<table><tr><td>1</td></tr></table>", Format.HTML),
    ("export.xls", "Pier\tFee\nA\t3\n", Format.CSV),
    ("README.MD", '<p align="center">Logo</p>\n\n# Title', Format.MARKDOWN),
    ("letter.doc", r"{\rtf1 Hello}", Format.RTF),
    ("saved", "From: a@example.com\nMessage-ID: <1@example.com>\n\nHello", Format.EML),
    ("memo.txt", "From: Ann\nSubject: Lunch\n\nHello", Format.TEXT),
]


@pytest.mark.parametrize(("name", "content", "expected"), CASES, ids=[case[0] for case in CASES])
def test_it_goes_by_content(stored, name, content, expected):
    assert detect_format(stored(content), name) is expected


@pytest.mark.parametrize(
    ("content", "code"),
    [
        (b"", "empty_file"),
        (b"\x7fELF" + bytes(range(256)) * 8, "unsupported_format"),
        (make_zip({"notes.txt": "Hello"}), "unsupported_format"),
        (make_docx(["Hello"])[:2000], "corrupt_file"),
        (make_zip({"[Content_Types].xml": "<", "word/document.xml": "<"}), "corrupt_file"),
        (make_zip({"[Content_Types].xml": "<", "ppt/presentation.xml": "<"}), "corrupt_file"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1 cut short", "corrupt_file"),
        (make_pdf(["Hello"])[:300], "corrupt_file"),
        (encoded(picture())[:100], "corrupt_file"),
    ],
    ids=["empty", "program", "zip", "cut-docx", "bad-docx", "bad-pptx", "ole", "pdf", "png"],
)
def test_it_names_the_cause_of_a_refusal(refusal_of, content, code):
    assert refusal_of("file.docx", content).code == code


def test_it_refuses_a_container_with_bytes_missing_from_the_middle(refusal_of):
    docx = make_docx(["Hello"])

    assert refusal_of("a.docx", docx[:1000] + docx[3000:]).code == "corrupt_file"


def test_it_refuses_a_container_that_unpacks_past_the_limit(refusal_of):
    limits = Limits(max_expanded_bytes=1000)

    assert refusal_of("a.docx", make_docx(["Hi"]), limits=limits).code == "archive_too_large"


def test_it_refuses_markup_past_the_limit(refusal_of):
    limits = Limits(max_markup_bytes=10)

    assert refusal_of("a.html", "<p>Hello, world</p>", limits=limits).code == "file_too_large"


def test_it_raises_an_error_that_can_cross_processes(refusal_of):
    error = refusal_of("a.txt", b"")

    copy = pickle.loads(pickle.dumps(error))

    assert (copy.code, str(copy)) == (error.code, str(error))


def test_it_loads_no_library_on_import():
    script = "import sys, ingest.parsing; print(*sys.modules)"

    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()

    assert not {"anydoc", "chardet", "django", "liteparse", "PIL", "tokenizers"} & set(loaded)
