import pytest

from tests.ingest.pipeline.tools import book

NEW = {"kb_name": "law", "display_name": "Law"}


def test_a_kb_is_made_once_with_its_defaults(api):
    response = api.post("/knowledge_bases", NEW | {"unknown": "ignored"})

    assert response.status_code == 201
    assert response.json().items() >= {
        *NEW.items(),
        *{"theme": "blue", "icon": "landmark", "pdf_text_page_ratio": 0.2, "documents": 0}.items(),
    }
    assert response.json()["collections"] == []
    assert api.post("/knowledge_bases", NEW).status_code == 409


@pytest.mark.parametrize(
    "bad",
    [
        {"kb_name": "Has Spaces"},
        {"kb_name": "x" * 65},
        {"kb_name": "overview"},
        {"display_name": ""},
        {"pdf_text_page_ratio": 1.5},
        {"pdf_text_page_ratio": "nan"},
    ],
)
def test_a_bad_field_is_422(api, bad):
    response = api.post("/knowledge_bases", NEW | bad)

    assert (response.status_code, response.json()["detail"][0]["loc"]) == (422, ["body", *bad])


@pytest.mark.parametrize("body", ["{not json", "[]", "[" * 100_000, b"\xff"])
def test_a_body_that_is_no_json_object_is_422(api, body):
    assert api.post("/knowledge_bases", body, content_type="application/json").status_code == 422


def test_anything_but_the_name_can_change(api, kb):
    changed = api.patch("/knowledge_bases/default", {"kb_name": "x", "theme": "red"}).json()

    assert (changed["kb_name"], changed["theme"]) == ("default", "red")


def test_totals_follow_the_documents(work, api, submit):
    api.post("/knowledge_bases", NEW)
    submit("book.pdf", book(range(3)))
    work()
    submit("waiting.txt", "a")

    kb = api.get("/knowledge_bases/default").json()

    assert (kb["documents"], kb["graph_nodes"], kb["active_ingestions"]) == (2, 3, 1)
    assert (kb["status"], kb["collections"], kb["kpi"]["documents"]) == (
        "online",
        ["eagle_text"],
        2,
    )
    assert api.get("/knowledge_bases/overview").json() == {
        "kb_count": 2,
        "active_ingestions": 1,
        "total_documents": 2,
        "total_graph_nodes": 3,
        "total_vectors": 3,
    }
    [collection] = api.get("/knowledge_bases/default/collections").json()["collections"]
    assert (collection["dim"], collection["entities"]) == (384, 3)
    assert api.get("/knowledge_bases/default/facets").json()["pipeline"] == ["knowhere", "pending"]

    def names(**query):
        return [kb["kb_name"] for kb in api.get("/knowledge_bases", query).json()["items"]]

    assert (names(), names(sort="size")) == (["law", "default"], ["default", "law"])
    assert names(query="LA") == ["law"]


def test_a_recent_failure_shows_as_degraded(work, api, submit):
    submit("empty.txt", "")
    work()

    assert api.get("/knowledge_bases/default").json()["status"] == "degraded"


def test_deleting_counts_what_goes(work, api, submit):
    submit("book.pdf", book(range(3)))
    work()

    deleted = api.delete("/knowledge_bases/default").json()["deleted"]

    assert (deleted["documents"], deleted["milvus_text"], deleted["task_audit"]) == (1, 3, 1)
    assert api.get("/knowledge_bases/default").status_code == 404
    assert api.get("/documents").json()["total"] == 0
