"""Pictures, whose vectors are stored, get torch's own numbers. Queries get 8-bit speed."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

import numpy as np
from joblib import cpu_count
from PIL.Image import Image, Resampling
from sentencepiece import SentencePieceProcessor

from retrieval.inference.encoders.base import Floats
from retrieval.inference.visual.lean import layers
from retrieval.inference.visual.lean.checkpoint import Checkpoint
from retrieval.inference.visual.lean.graphs import ExactGraph, IntegerGraph

WEIGHTS_FILE = "model.safetensors"
# It gives the same tokens as tokenizer.json, in a fraction of the memory.
VOCABULARY_FILE = "tokenizer.model"
# That of google/siglip2-base-patch16-224, which leaves every size below at its default.
CONFIG = {
    "text_config": {"model_type": "siglip_text_model", "vocab_size": 256000},
    "vision_config": {"model_type": "siglip_vision_model"},
}
DEPTH = 12
IMAGE_SIDE = 224
PATCH_SIDE = 16
TEXT_LENGTH = 64
# Each layer has threads of its own, and so short a text cannot keep more than these busy.
MAX_TEXT_THREADS = 4


class LeanSiglip:
    @staticmethod
    def can_run(folder: Path, config: Mapping[str, object]) -> bool:
        has_files = all((folder / name).exists() for name in (WEIGHTS_FILE, VOCABULARY_FILE))
        return has_files and CONFIG.items() <= config.items()

    def __init__(self, folder: Path) -> None:
        checkpoint = Checkpoint.open(folder / WEIGHTS_FILE)
        self._text, self._vision = checkpoint.under("text_model"), checkpoint.under("vision_model")
        self._threads = cpu_count()
        self._tokenizer = SentencePieceProcessor(str(folder / VOCABULARY_FILE))
        in_integers = partial(IntegerGraph, threads=min(self._threads, MAX_TEXT_THREADS))
        *early, last = _layers_of(self._text)
        self._text_layers = [
            *(in_integers(layers.encoder_layer, weights) for weights in early),
            in_integers(partial(layers.encoder_layer, last_token_only=True), last),
            in_integers(layers.text_head, self._text),
        ]

    def encode_image(self, image: Image) -> Floats:
        small = image.resize((IMAGE_SIDE, IMAGE_SIDE), Resampling.BILINEAR)
        x: Floats = np.asarray(small, np.float32).transpose(2, 0, 1)[None] / 127.5 - 1
        # Made for each picture, so that their threads have the priority of the one who asks.
        exact = partial(ExactGraph, threads=self._threads)
        embedding = exact(partial(layers.patch_embedding, side=PATCH_SIDE))
        x = embedding(x, self._vision.under("embeddings"))
        layer = exact(layers.encoder_layer)
        for weights in _layers_of(self._vision):
            x = layer(x, weights)
        return exact(layers.image_head)(x, self._vision).ravel()

    def encode_text(self, text: str) -> Floats:
        # As it was trained: in lower case, and padded to its full length with no mask.
        tokens = [
            *self._tokenizer.encode(text.lower())[: TEXT_LENGTH - 1],
            self._tokenizer.eos_id(),
        ]
        tokens += [self._tokenizer.pad_id()] * (TEXT_LENGTH - len(tokens))
        x = self._text.rows("embeddings.token_embedding.weight", tokens)[None]
        x += self._text["embeddings.position_embedding.weight"]
        for layer in self._text_layers:
            x = layer(x)
        return x.ravel()


def _layers_of(tower: Checkpoint) -> list[Checkpoint]:
    return [tower.under(f"encoder.layers.{number}") for number in range(DEPTH)]
