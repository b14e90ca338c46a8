import pytest

from retrieval import encoders


@pytest.fixture
def embedded(monkeypatch):
    """Every text that is sent to the real model from here on."""
    texts = []
    embed = encoders.embed_passages

    def record_and_embed(batch, **options):
        vectors = embed(batch, **options)
        texts.extend(batch)
        return vectors

    monkeypatch.setattr(encoders, "embed_passages", record_and_embed)
    return texts
