"""The encoders that plugins bring, and our own as plugins see them."""

import hashlib
import logging
from dataclasses import dataclass
from typing import Any

import numpy as np
from django.conf import settings

from retrieval import encoders, vision
from retrieval.encoders import FLOAT32, Vectors
from retrieval.errors import EagleError, PermanentError
from retrieval.plugins.contract import CORE
from retrieval.plugins.hooks import PluginFailed

logger = logging.getLogger(__name__)

CORE_QUERY_TIMEOUT = 10


@dataclass(frozen=True)
class Encoder:
    name: str
    native: Any
    dim: int | None
    modality: str
    namespace: str

    @property
    def is_hashed(self) -> bool:
        return settings.EAGLE.plugins.options_of(self.namespace).encoder_mode == "deterministic"

    @property
    def model(self) -> str:
        """What makes its vectors. Those of two models never share a collection."""
        if self.namespace == CORE:
            return str(self.native.model)
        return f"{self.name} (hashed)" if self.is_hashed else self.name

    def encode_text(self, text: str) -> Vectors:
        return self._encode("encode_text", text)

    def encode_query(self, text: str) -> Vectors:
        has_own = hasattr(self.native, "encode_query")
        return self._encode("encode_query" if has_own else "encode_text", text)

    def encode_image(self, image: bytes) -> Vectors:
        return self._encode("encode_image", image)

    def score_pairs(self, *args: Any) -> Any:
        return self._call("score_pairs", *args)

    def _encode(self, method: str, content: str | bytes) -> Vectors:
        if self.dim and self.is_hashed:
            digest = hashlib.sha256(content.encode() if isinstance(content, str) else content)
            seeded = np.random.default_rng(int.from_bytes(digest.digest()))
            return seeded.standard_normal(self.dim).astype(FLOAT32)
        return as_vector(self._call(method, content), dim=self.dim, source=self.name)

    def _call(self, method: str, *args: Any) -> Any:
        if not hasattr(self.native, method):
            raise misconfigured(f"The encoder {self.name} has no weights, or no {method}.")
        try:
            return getattr(self.native, method)(*args)
        except EagleError:
            raise
        except Exception as error:
            logger.exception("The encoder %s failed", self.name)
            raise PluginFailed(f"The encoder {self.name}", error) from error


class CoreText:
    @property
    def model(self) -> str:
        return settings.EAGLE.embedding.text.model

    def encode_text(self, text: str) -> Vectors:
        return encoders.embed_passages([text], model=self.model).ravel()

    def encode_query(self, text: str) -> Vectors:
        return encoders.embed_query(text, model=self.model, timeout=CORE_QUERY_TIMEOUT)


class CoreVisual:
    @property
    def model(self) -> str:
        return settings.EAGLE.embedding.visual.model

    def encode_text(self, text: str) -> Vectors:
        return vision.embed_query(text, model=self.model, timeout=CORE_QUERY_TIMEOUT)

    def encode_image(self, image: bytes) -> Vectors:
        return vision.embed_images([image], model=self.model).ravel()


# Under the names that plugins for EagleRAG know them by, whichever models are configured.
CORE_ENCODERS = {
    "text": Encoder("text-embedding-v4", CoreText(), None, "text", CORE),
    "visual": Encoder("qwen3-vl", CoreVisual(), None, "visual", CORE),
}


def as_vector(values: Any, *, dim: int | None, source: str) -> Vectors:
    vector = np.asarray(values, FLOAT32)
    if vector.shape != (dim or vector.size,) or not np.isfinite(vector).all():
        raise misconfigured(f"{source} must give one vector of {dim} finite values.")
    return vector


def misconfigured(problem: str) -> PermanentError:
    return PermanentError("plugin_misconfigured", f"{problem} Correct the plugin, then try again.")
