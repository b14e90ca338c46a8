"""Which encoders there are, and which collections they fill."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from django.conf import settings

from retrieval.plugins.contract import CORE
from retrieval.plugins.encoders import CORE_ENCODERS, Encoder, misconfigured

MODALITIES = ("text", "visual", "rerank")
# A collection's name stands beside these in a reply's `scores` and `degraded`.
PARTS_OF_A_SEARCH = ("keyword", "dense", "visual", "rerank")


@dataclass(frozen=True)
class CollectionProfile:
    name: str
    dim: int
    default_encoder: str
    hybrid_enabled: bool
    extra_output_fields: Sequence[str]


class EncoderRegistry:
    def __init__(self) -> None:
        self.namespace = CORE
        self.encoders = {encoder.name: encoder for encoder in CORE_ENCODERS.values()}
        self.collections: dict[str, CollectionProfile] = {}

    def on_behalf_of(self, namespace: str) -> Self:
        """The same registry, but what is added to it follows that plugin's options."""
        view = copy.copy(self)
        view.namespace = namespace
        return view

    def register(self, name: str, encoder: Any, *, dim: int, modality: str = "text") -> None:
        if name in self.encoders or modality not in MODALITIES:
            raise ValueError(f"The encoder {name!r} needs a new name and one of {MODALITIES}.")
        self.encoders[name] = Encoder(name, encoder, dim, modality, self.namespace)

    def register_collection(
        self,
        name: str,
        *,
        dim: int,
        default_encoder: str,
        hybrid_enabled: bool = False,
        extra_output_fields: Sequence[str] = (),
    ) -> None:
        usable = name.isidentifier() and name.isascii() and len(name) <= 200
        if (
            not usable
            or name in (*self.collections, *PARTS_OF_A_SEARCH)
            or is_default_collection(name)
        ):
            raise ValueError(f"The collection {name!r} needs a new name, of letters and digits.")
        self.collections[name] = CollectionProfile(
            name, dim, default_encoder, hybrid_enabled, extra_output_fields
        )

    def get(self, name: str) -> Encoder:
        if name not in self.encoders:
            raise misconfigured(f"No encoder is named {name!r}.")
        return self.encoders[name]

    def pair(self, collection: str, encoder: str = "") -> tuple[CollectionProfile, Encoder]:
        """A collection and an encoder that fits it; by default its own."""
        if (profile := self.collections.get(collection)) is None:
            raise misconfigured(f"No collection is named {collection!r}.")
        chosen = self.get(encoder or profile.default_encoder)
        if chosen.dim not in (None, profile.dim):
            raise misconfigured(
                f"{chosen.name} gives {chosen.dim} values, but {collection} holds {profile.dim}."
            )
        return profile, chosen


def is_default_collection(name: str) -> bool:
    milvus = settings.EAGLE.milvus
    ours = ("eagle_text", "eagle_visual", milvus.text_collection, milvus.visual_collection)
    return name in ours
