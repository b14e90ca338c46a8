import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from retrieval import vision
from retrieval.errors import Component, Unavailable
from tests.retrieval.search.library import add, add_image, index, names, picture
from tests.support.clients import key_client


def test_pictures_are_found_by_a_description_and_by_a_picture(work, patient, api, post):
    document = add("flags.pdf", "first flag", "second flag")
    jpegs = [picture("JPEG", colour=colour) for colour in ("red", "blue")]
    red, blue = tiles = [add_image(document, jpeg) for jpeg in jpegs]
    index(tiles, vision.embed_images(jpegs, model=document.kb.visual_model))

    described = post(query="a plain blue square", mode="visual").json()
    file = SimpleUploadedFile("like.png", picture(colour="darkred"))
    attachment = api.post("/attachments", {"file": file}, "multipart").json()["attachment_id"]
    alike = post(query="", attachments=[attachment]).json()
    both = post(query="flag", attachments=[attachment]).json()

    best, other = described["sources"]["image"]
    assert (best["image_id"], best["page"], best["page_num"]) == (blue.image_id, 1, 2)
    assert 1 >= best["score"] > other["score"] >= 0
    assert api.get(best["image_path"]).content == jpegs[1]
    assert described["sources"]["text"] == []
    assert alike["sources"]["image"][0]["image_id"] == red.image_id
    assert [step["name"] for step in alike["steps"]] == ["route", "attach_parse", "recall"]
    assert [set(hit["scores"]) for hit in both["sources"]["text"]] == [{"keyword", "visual"}] * 2
    assert described["degraded"] == alike["degraded"] == both["degraded"] == []


def test_the_vision_model_is_asked_only_for_a_scope_with_pictures(work, post, monkeypatch):
    def down(*args, **kwargs):
        raise Unavailable(Component.VISION_MODEL)

    add("plain.txt", kb="other")
    index([add_image(add("scan.pdf"))])
    monkeypatch.setattr(vision, "embed_query", down)

    assert post(kb_name="other").json()["degraded"] == []
    assert names(post(kb_name="other", mode="visual")) == []
    assert names(reply := post(kb_name="default")) == ["scan.pdf"]
    assert [failure["component"] for failure in reply.json()["degraded"]] == ["visual"]
    assert post(kb_name="default", mode="visual").status_code == 503


def test_an_image_is_served_so_that_it_cannot_run_script(api):
    image = add_image(add("scan.pdf"))

    reply = api.get(f"/images/{image.image_id}", HTTP_ACCEPT="image/jpeg")
    meta = api.get(f"/images/{image.image_id}/meta").json()

    assert (reply["Content-Type"], reply["X-Content-Type-Options"]) == ("image/jpeg", "nosniff")
    assert "sandbox" in reply["Content-Security-Policy"]
    assert (meta["kb_name"], meta["position"], meta["local_path"]) == ("default", "strip_0", None)


@pytest.mark.parametrize("route", ["/images/{}", "/images/{}/meta"])
def test_an_image_out_of_reach_or_of_a_deleted_document_is_404(api, route):
    add("plain.txt", kb="other")
    path = route.format(add_image(document := add("scan.pdf")).image_id)

    assert key_client(kb_names=["default"]).get(path).status_code == 200
    assert key_client(kb_names=["other"]).get(path).status_code == 404
    document.deleted_at = timezone.now()
    document.save()
    assert api.get(path).status_code == 404


def test_a_rare_figure_is_searched_once_its_page_is_among_the_best(work, post, monkeypatch):
    document = add("report.pdf", "kayak", *["harbour"] * 30, pipeline="knowhere")
    index([add_image(document, kind="image")])
    monkeypatch.setattr(vision, "embed_query", lambda *_, **__: np.ones(768))

    beside, elsewhere = post(query="kayak").json(), post(query="harbour").json()

    assert (beside["route"]["selected"], len(beside["sources"]["image"])) == (["text", "visual"], 1)
    assert (elsewhere["route"]["selected"], elsewhere["sources"]["image"]) == (["text"], [])
