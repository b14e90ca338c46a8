"""The requests are those that Dify's `ExternalDatasetService` sends."""

import pytest
from rest_framework.test import APIClient

from ingest.services import knowledge_bases
from tests.support.clients import client_with, key_client

URL = "/dify/retrieval"
FERRY = {"port": "Hoy", "seats": 80, "id": 10**18 + 1, "path": "north"}


def body(kb_name="default", *, top_k=5, threshold=0.0, conditions=None, joined_by="and"):
    return {
        "knowledge_id": kb_name,
        "query": "When does the ferry leave?",
        "retrieval_setting": {"top_k": top_k, "score_threshold": threshold},
        "metadata_condition": conditions
        and {
            "logical_operator": joined_by,
            "conditions": [
                {"name": name, "comparison_operator": operator, "value": value}
                for name, operator, value in conditions
            ],
        },
    }


def test_records_follow_the_settings_and_conditions(submit, work):
    submit("ferry.txt", "The ferry leaves at nine.", metadata=FERRY)
    submit("bus.txt", "A bus runs hourly.", metadata={"port": "Wick", "from": "2024-05-01"})
    submit("tea.txt", "Tea is served warm.")
    work()
    dify = key_client(kb_names=["default"], read_only=True)

    def titles(*conditions, **options):
        reply = dify.post(URL, body(conditions=list(conditions) or None, **options)).json()
        return [record["title"] for record in reply["records"]]

    best, *others = dify.post(URL, body()).json()["records"]
    assert (best["content"], best["metadata"]["port"]) == ("The ferry leaves at nine.", "Hoy")
    assert all(0 <= other["score"] < best["score"] <= 1 and other["metadata"] for other in others)
    assert titles(top_k=1) == titles(threshold=best["score"]) == ["ferry.txt"]
    off_topic = body(threshold=0.1) | {"query": "Which volcano erupted in Iceland?"}
    assert dify.post(URL, off_topic).json()["records"] == []
    assert titles((["harbour", "port"], "start with", "Wi")) == ["bus.txt"]
    assert titles(("port", "empty", None)) == ["tea.txt"]
    assert titles(("from", "after", 1_700_000_000)) == ["bus.txt"]
    assert best["metadata"]["path"] == "ferry.txt"
    assert (titles(("id", "=", 10**18 + 1)), titles(("id", "=", 10**18))) == (["ferry.txt"], [])
    either = [("seats", "≥", 80), ("port", "in", ["Wick"])]
    assert titles(*either) == []
    assert titles(*either, joined_by="or") == ["ferry.txt", "bus.txt"]


def test_the_connection_check_passes_only_with_a_good_key(api):
    """Dify posts nothing, and takes any status but 403, 404 and 502 for a pass."""
    replies = [client.post(URL) for client in (api, APIClient(), client_with("wrong"))]

    assert [(reply.status_code, reply.json()["error_code"]) for reply in replies] == [
        (422, 422),
        (403, 1001),
        (403, 1002),
    ]


def test_another_keys_kb_is_as_unknown_as_a_missing_one(kb):
    knowledge_bases.ensure_kb(name="mine")
    dify = key_client(kb_names=["mine"])

    for reply in (dify.post(URL, body("default")), dify.post(URL, body("nonesuch"))):
        assert (reply.status_code, reply.json()["error_code"]) == (404, 2001)
    assert dify.post(URL, body("mine")).json()["records"] == []


def test_an_unforeseen_failure_has_difys_shape(api, kb, monkeypatch):
    monkeypatch.setattr("retrieval.api.dify.search", lambda *_: 1 / 0)

    reply = api.post(URL, body())

    assert (reply.status_code, reply.json()["error_code"]) == (500, 500)


@pytest.mark.parametrize(
    "bad",
    [
        body(""),
        body(top_k=0),
        body(threshold=2),
        body(conditions=[("port", "like", "H")]),
        body(conditions=[("seats", ">", "many")]),
        body(conditions=[([], "is", "H")]),
        body(conditions=[("port", "is", {"a": 1})]),
    ],
)
def test_a_bad_request_is_refused_and_never_widened(api, kb, bad):
    reply = api.post(URL, bad)

    assert reply.status_code == 422
    assert reply.json()["error_msg"]
