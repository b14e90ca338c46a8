import json

import pytest

from ingest import knowhere
from tests.support.knowhere import chunk, result_zip

TABLE = "<table><tr><td>Year</td><td>Sales</td></tr><tr><td>2024</td><td>17</td></tr></table>"
PICTURE = "images/image-1 chart [a].png"


@pytest.fixture
def report(stored):
    text = chunk(
        "kb/report.md/Sales/2024",
        f"Sales rose.\x00\n[{PICTURE}]\n[tables/table-1.html]",
        key="t",
        summary="Growth",
        keywords=[" sales ", "sales", ""],
        page_nums=[3, 2],
        connect_to=[{"target": "i", "relation": "embeds"}, {"target": "b"}],
    )
    chunks = [
        text,
        chunk(
            "kb/report.md/Outlook",
            "Flat.",
            document_top_summary="A year",
            keywords=None,
            summary=None,
        ),
        chunk(PICTURE, "", kind="image", key="i", summary="image-1\nA bar chart", page_nums=[3]),
        chunk("tables/table-1.html", "[tables/table-1.html]", kind="table", key="b"),
        chunk("images/lost.png", "A lost picture", kind="image"),
    ]
    return stored(result_zip(chunks, assets={PICTURE: b"pixels", "tables/table-1.html": TABLE}))


def test_a_text_keeps_what_the_service_found(report):
    text = next(knowhere.passages(report))

    assert (text.content, text.headings, text.pages) == ("Sales rose.", ("Sales", "2024"), (2, 3))
    assert (text.summary, text.keywords) == ("Growth", ("sales",))
    assert (text.key, text.links) == ("t", ("i", "b"))


def test_an_asset_lies_in_the_section_that_refers_to_it_or_else_precedes_it(report):
    assets = list(knowhere.passages(report))[2:]

    assert [(asset.kind, asset.content, asset.headings) for asset in assets] == [
        ("image", "A bar chart", ("Sales", "2024")),
        ("table", "|Year|Sales|\n|-|-|\n|2024|17|", ("Sales", "2024")),
        ("image", "A lost picture", ("Outlook",)),
    ]


def test_the_document_is_summarised_by_any_chunk_that_says_so(report):
    assert knowhere.top_summary(report) == "A year"


def test_the_document_is_summarised_by_its_navigation(stored):
    result = result_zip([], assets={"doc_nav.json": json.dumps({"top_summary": "A year"})})

    assert knowhere.top_summary(stored(result)) == "A year"


def test_only_pictures_are_figures(report):
    [figure] = knowhere.figures(report)

    assert (figure.image, figure.page, figure.caption) == (b"pixels", 3, "A bar chart")
    assert figure.headings == ("Sales", "2024")


@pytest.mark.parametrize(
    ("path", "headings"),
    [
        ("report.md/A/notes.md", ("A", "notes.md")),
        ("Default_Root/report_1.MD/A", ("A",)),
        ("report/A", ("A",)),
        ("report.md/In\N{DIVISION SLASH}Out", ("In/Out",)),
        ("kb/report.md/Root", ()),
        ("", ()),
    ],
)
def test_headings_begin_after_the_file_name(stored, path, headings):
    bare_list = json.dumps([chunk(path, "Text")])

    [passage] = knowhere.passages(stored(result_zip([], assets={"chunks.json": bare_list})))

    assert passage.headings == headings


def test_a_spreadsheets_table_lies_in_its_sheet(stored):
    table = chunk("report.md/Sales", TABLE, kind="table", file_path="tables/table-1.html")

    [passage] = knowhere.passages(stored(result_zip([table])))

    assert passage.headings == ("Sales",)


def test_summaries_go_by_the_headings_that_passages_have(stored):
    inner = {"title": "In\N{DIVISION SLASH}Out", "summary": "Flows"}
    sections = [{"title": "Root", "summary": "Cover"}, {"title": "A", "children": [inner]}]

    summaries = knowhere.section_summaries(stored(result_zip([], sections=sections)))

    assert summaries == {("A",): "", ("A", "In/Out"): "Flows"}


def test_summaries_are_optional(report):
    assert knowhere.section_summaries(report) == {}
