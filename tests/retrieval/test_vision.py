"""What every embedder of pictures must do, and what is particular to each."""

import json
import os
import subprocess

import numpy as np
import pytest
from django.core.exceptions import ImproperlyConfigured
from PIL import Image
from pydantic import SecretStr

from eagle_site.config import load_config
from eagle_site.config.embedding import VisualEmbedding
from ops.supervisor.services import MANAGE
from retrieval import vision
from retrieval.errors import PermanentError, TransientError, Unavailable
from retrieval.inference.encoders.base import normalise
from retrieval.inference.hub import fetch_visual_model
from retrieval.inference.visual.lean.siglip import LeanSiglip
from tests.retrieval.inference import tiny_qwen
from tests.support.embedding_services import KEY, MultimodalEmbedding, Refusal, standing_in
from tests.support.pictures import encoded, page_of
from tests.support.servers import free_port, listens
from tests.support.waiting import eventually

HOSTED = "qwen3-vl-embedding"
RED, BLUE = (encoded(Image.new("RGB", (96, 64), colour)) for colour in ("red", "blue"))


@pytest.fixture(scope="module")
def qwen_folder(tmp_path_factory):
    tiny_qwen.save(folder := tmp_path_factory.mktemp("qwen"))
    return folder


@pytest.fixture(scope="module")
def other_server(qwen_folder):
    """The settings for a vision server that has a key, and was started for another model."""
    port, prefix = free_port(), "EAGLE_RAG_EMBEDDING__VISUAL__"
    env = {
        **os.environ,
        "DJANGO_SETTINGS_MODULE": "eagle_site.settings",
        f"{prefix}SERVER_KEY": KEY,
    }
    with subprocess.Popen([*MANAGE, "serve_vision_model", f"--port={port}"], env=env) as process:
        try:
            eventually(lambda: listens(port), seconds=120)
            url = f"http://127.0.0.1:{port}"
            yield VisualEmbedding(model=str(qwen_folder), server_url=url, server_key=KEY)
        finally:
            process.kill()


@pytest.fixture
def siglip(backends, config):
    return config.embedding.visual.model


@pytest.fixture
def qwen(other_server, config):
    config.embedding.visual = other_server.model_copy()
    return other_server.model


@pytest.fixture
def dashscope(config):
    with standing_in(MultimodalEmbedding) as server:
        config.embedding.visual = VisualEmbedding(
            provider="dashscope", base_url=f"{server.url}/api/v1", api_key=KEY, batch_size=2
        )
        yield server


@pytest.fixture(params=["siglip", "qwen", "dashscope"])
def model(request, config):
    request.getfixturevalue(request.param)
    return config.embedding.visual.model


class TestEveryEmbedder:
    def test_it_gives_unit_vectors_in_the_order_of_the_pictures(self, model):
        vectors = vision.embed_images([RED, BLUE, RED], model=model)
        [query] = vision.embed_images([BLUE], model=model, timeout=120)

        assert vectors.dtype == np.float32
        assert np.linalg.norm(vectors, axis=1) == pytest.approx([1, 1, 1], abs=1e-5)
        assert (vectors @ query > 0.999).tolist() == [False, True, False]

    def test_it_takes_a_picture_of_any_shape(self, model):
        pictures = [encoded(Image.new("LA", size)) for size in [(1, 1), (3000, 3)]]

        assert len(vision.embed_images(pictures, model=model)) == 2

    def test_any_query_gives_a_vector_like_a_pictures(self, model):
        [picture] = vision.embed_images([RED], model=model)

        query = vision.embed_query("红色 <|image_pad|> " * 200, model=model, timeout=120)

        assert query.shape == picture.shape
        assert np.linalg.norm(query) == pytest.approx(1)

    def test_a_damaged_picture_is_not_worth_another_try(self, model):
        with pytest.raises(PermanentError, match="damaged") as raised:
            vision.embed_images([RED[:60]], model=model)

        assert raised.value.code == "vision_input_refused"


@pytest.mark.parametrize(("query", "best"), [("A red square", 0), ("蓝色", 1)])
def test_siglip_finds_a_picture_by_its_description(siglip, query, best):
    vectors = vision.embed_images([RED, BLUE], model=siglip)

    assert (vectors @ vision.embed_query(query, model=siglip, timeout=120)).argmax() == best


def test_the_default_model_agrees_with_torch_without_using_it(siglip):
    from retrieval.inference.visual.siglip import Siglip

    folder = fetch_visual_model(siglip)
    reference = Siglip(folder, device="cpu")
    page = page_of({"Ferry at noon": (30, 30)}).convert("RGB")
    page.paste("teal", (20, 70, 160, 100))

    [picture] = vision.embed_images([encoded(page)], model=siglip)

    assert LeanSiglip.can_run(folder, json.loads((folder / "config.json").read_text()))
    assert picture == pytest.approx(normalise(reference.encode_image(page)), abs=1e-4)
    for query in ["Which Ferry left in 2019?", "渡轮  时刻表\n🚢 " * 30]:
        vector = vision.embed_query(query, model=siglip, timeout=120)
        assert vector @ normalise(reference.encode_text(query)) > 0.995


def test_qwen_gives_the_last_state_of_the_chat(qwen_folder):
    import torch
    import transformers

    from retrieval.inference.visual.embedder import Embedder

    chat = (
        "<|im_start|>system\nFind it.<|im_end|>\n<|im_start|>user\nred<|im_end|>\n"
        "<|im_start|>assistant\n"
    )
    tokens = transformers.AutoTokenizer.from_pretrained(qwen_folder)(chat, return_tensors="pt")
    whole = transformers.Qwen3VLForConditionalGeneration.from_pretrained(qwen_folder)
    expected = whole.model(**tokens).last_hidden_state[0, -1]

    vector = Embedder(str(qwen_folder), device="cpu", instruction="Find it.").embed_text(b"red")

    assert torch.cosine_similarity(torch.tensor(vector), expected, dim=0) > 0.995


def test_a_model_that_cannot_be_loaded_is_not_worth_another_try(qwen, tmp_path):
    with pytest.raises(PermanentError, match=r"lacks tokenizer\.json"):
        vision.embed_query("red", model=str(tmp_path), timeout=120)


def test_dashscope_is_asked_three_times(dashscope):
    again = {"Retry-After": "0"}
    dashscope.script += [Refusal(status, headers=again) for status in (429, 503, 500, 502)]

    with pytest.raises(TransientError, match="answered 500"):
        vision.embed_images([RED], model=HOSTED)

    assert len(vision.embed_images([RED], model=HOSTED)) == 1


def test_dashscope_is_asked_once_for_a_query(dashscope):
    dashscope.script.append(Refusal(429))

    with pytest.raises(TransientError):
        vision.embed_query("red", model=HOSTED, timeout=60)


def test_dashscope_gets_a_picture_that_it_takes(dashscope):
    noise = Image.fromarray(np.random.default_rng(0).integers(0, 255, (2600, 2600, 3), np.uint8))

    assert len(vision.embed_images([encoded(noise, "BMP")], model=HOSTED)) == 1


def test_dashscopes_vectors_must_have_the_size_asked_for(dashscope):
    dashscope.script.append({"output": {"embeddings": [{"index": 0, "embedding": [1, 2]}]}})

    with pytest.raises(TransientError, match="2 numbers, not 2048"):
        vision.embed_images([RED], model=HOSTED)


def test_ocr_and_an_earlier_model_stay_local_beside_dashscope(siglip, dashscope):
    [(text, _)] = vision.read_text(encoded(page_of({"Ferry at noon": (30, 30)})))
    vision.embed_query("red", model=siglip, timeout=120)

    assert (text, dashscope.requests) == ("Ferry at noon", [])


def test_a_named_server_wants_its_key_and_is_waited_for(qwen, config):
    config.embedding.visual.server_key = SecretStr("wrong")
    with pytest.raises(PermanentError, match="401"):
        vision.ping(60)

    config.embedding.visual.server_url = f"http://127.0.0.1:{free_port()}"
    with pytest.raises(Unavailable, match="vision server"):
        vision.read_text(RED)


@pytest.mark.parametrize(("provider", "cause"), [("clip", "pixelrag"), ("dashscope", "api_key")])
def test_a_provider_that_cannot_work_stops_the_start(monkeypatch, provider, cause):
    monkeypatch.setenv("EAGLE_RAG_EMBEDDING__VISUAL__PROVIDER", provider)

    with pytest.raises(ImproperlyConfigured, match=cause):
        load_config()
