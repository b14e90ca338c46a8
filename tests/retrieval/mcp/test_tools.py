import base64
from ipaddress import ip_network

import pytest

from ingest.services import documents, knowledge_bases
from retrieval import encoders
from retrieval.errors import Component, Unavailable
from retrieval.mcp import cache
from retrieval.models import Document
from tests.pictures import disc
from tests.support.agents import call
from tests.support.clients import key_client
from tests.support.website import Website

FERRY = "The ferry to Hoy leaves Stromness at nine."


@pytest.fixture
def searches(monkeypatch):
    """The searches that were really run."""
    seen, search = [], cache.search
    monkeypatch.setattr(cache, "search", lambda *args: seen.append(args) or search(*args))
    return seen


@pytest.fixture
def inbox(tmp_path, config):
    folder = tmp_path / "inbox"
    folder.mkdir()
    config.mcp.ingest_folders = [folder.resolve()]
    return folder


def files_found(client, **arguments):
    found = call(client, "core_retrieve_text", query="ferry", **arguments)
    return sorted(item["metadata"]["file_name"] for item in found)


def test_a_file_in_a_listed_folder_is_ingested_found_and_quoted(api, kb, inbox, work):
    (inbox / "the ferry.txt").write_text(FERRY)

    receipt = call(api, "core_ingest", source_uri=(inbox / "the ferry.txt").as_uri(), kb_name=None)
    waiting = call(api, "core_get_job", job_id=receipt["job_id"], wait_seconds=0.1)
    work()
    [hit] = call(api, "core_retrieve_text", query="When does the boat go?")

    assert (receipt["dedup_hit"], waiting["status"]) == (False, "pending")
    assert call(api, "core_get_job", job_id=receipt["job_id"])["status"] == "success"
    assert (hit["text"], hit["metadata"]["document_id"]) == (FERRY, receipt["document_id"])
    assert FERRY in call(api, "core_query", query="ferry to Hoy")["answer"]
    assert call(api, "core_retrieve_visual", query="a ferry") == []
    assert call(api, "core_list_knowledge_bases")[0]["documents"] == 1


def test_a_web_address_has_the_checks_of_an_upload(api, kb, config, work):
    with Website() as site:
        url = site.serve("/ferry.txt", FERRY, "text/plain")
        refused = call(api, "core_ingest", source_uri=url)
        config.ingest.url_prefetch.allowed_networks = [ip_network("127.0.0.1/32")]
        call(api, "core_ingest", source_uri=url, source_type="Timetable")
        work()

    [hit] = call(api, "core_retrieve_text", query="ferry")
    assert refused["error"]["code"] == "url_target_forbidden"
    assert (hit["text"], hit["metadata"]["source_type"]) == (FERRY, "timetable")


def test_no_path_leads_out_of_the_listed_folders(api, kb, inbox, tmp_path):
    (secret := tmp_path / "secret.txt").write_text("Private.")
    (inbox / "link.txt").symlink_to(secret)
    (inbox / "up").symlink_to(tmp_path)
    (tmp_path / "inbox2").mkdir()
    (tmp_path / "inbox2/a.txt").write_text("Private too.")
    paths = ["link.txt", "up/secret.txt", "../secret.txt", "../inbox2/a.txt", "../missing.txt"]
    sources = [*(f"{inbox}/{path}" for path in paths), f"file://{inbox}/%2e%2e/secret.txt"]

    errors = {call(api, "core_ingest", source_uri=source)["error"] for source in sources}

    assert errors == {"Forbidden: Give an http(s) address, or a file in one of mcp.ingest_folders."}
    assert not Document.objects.exists()


def test_the_data_folder_is_out_of_reach_even_if_listed(api, kb, config, settings):
    config.mcp.ingest_folders = [settings.DATA_DIR.parent]
    database = settings.DATABASES["default"]["NAME"]

    assert call(api, "core_ingest", source_uri=str(database))["error"].startswith("Forbidden")


def test_bad_input_is_named_and_never_opens_a_breaker(api, kb, inbox, config):
    config.mcp.circuit_fail_threshold = 1
    picture = base64.b64encode(b"not a picture").decode()
    attempts = [
        ("core_ingest", {"source_uri": str(inbox)}, "NotFound"),
        ("core_ingest", {"source_uri": f"{inbox}/{'x' * 300}"}, "NotFound"),
        ("core_ingest", {"source_uri": f"file://{inbox}/%00"}, "NotFound"),
        ("core_ingest", {"source_uri": "a\0b"}, "ValidationError"),
        ("core_ingest", {"source_uri": "ftp://localhost/a"}, "invalid_url_format"),
        ("core_retrieve_text", {"query": "a", "kb_name": "nonesuch"}, "NotFound"),
        ("core_retrieve_text", {"query": "a", "kb": "default"}, "was unexpected"),
        ("core_retrieve_text", {"query": "a", "scope": ["1; --"]}, "valid UUID"),
        ("core_retrieve_text", {"query": " "}, "Give a query"),
        ("core_retrieve_visual", {"image_base64": "?"}, "not base64"),
        ("core_retrieve_visual", {"image_base64": f"data:image/png;base64,{picture}"}, "damaged"),
        ("core_query", {}, "Give a query"),
        ("core_query", {"query": "a" * 5000}, "too long"),
    ]

    for tool, arguments, expected in attempts:
        assert expected in str(call(api, tool, **arguments))


def test_a_picture_may_be_as_large_as_an_attachment(api, kb, config):
    def search_by(size):
        picture = base64.b64encode(disc("red").ljust(size, b"\0")).decode()
        return call(api, "core_retrieve_visual", image_base64=picture)

    assert search_by(config.attachments.max_image_bytes) == []
    assert search_by(config.attachments.max_image_bytes + 1)[0]["error"]["code"] == "file_too_large"


def test_a_key_reaches_only_its_own_kbs_cached_or_not(api, submit, work, inbox):
    knowledge_bases.ensure_kb(name="mine")
    submit("mine.txt", FERRY, kb_name="mine")
    job = submit("theirs.txt", FERRY)
    work()
    limited = key_client(kb_names=["mine"])

    assert files_found(api) == ["mine.txt", "theirs.txt"]
    assert files_found(limited) == ["mine.txt"]
    assert files_found(limited, scope=[str(job.document_id)]) == []
    assert [kb["kb_name"] for kb in call(limited, "core_list_knowledge_bases")] == ["mine"]
    assert call(limited, "core_get_job", job_id=job.pk)["error"].startswith("NotFound")
    assert call(limited, "core_ingest", source_uri=str(inbox))["error"].startswith(
        "NotFound: There is no knowledge base"
    )


def test_the_cache_lasts_until_the_kb_changes(api, kb, submit, work, searches):
    first = submit("a.txt", FERRY)
    work()
    assert files_found(api) == files_found(api) == ["a.txt"]
    assert len(searches) == 1

    submit("b.txt", f"{FERRY} Or at ten.")
    work()
    assert files_found(api) == ["a.txt", "b.txt"]

    documents.delete_document(document_id=first.document_id)
    assert files_found(api) == ["b.txt"]

    knowledge_bases.rebuild_kb(kb=kb)
    work()
    files_found(api)
    assert len(searches) == 4


def test_empty_and_degraded_results_are_not_cached(api, submit, work, searches, monkeypatch):
    def down(*args, **kwargs):
        raise Unavailable(Component.TEXT_MODEL)

    submit("a.txt", FERRY)
    work()
    for _ in range(2):
        assert call(api, "core_retrieve_visual", query="ferry") == []
    with monkeypatch.context() as outage:
        outage.setattr(encoders, "embed_query", down)
        [hit] = call(api, "core_retrieve_text", query="ferry")
        [nothing] = call(api, "core_retrieve_text", query="boat")

    assert hit["degraded"] == [{"component": "dense", "reason": Component.TEXT_MODEL.outage}]
    assert nothing["error"].startswith("Degraded")
    assert "degraded" not in call(api, "core_retrieve_text", query="ferry")[0]
    assert len(searches) == 5
