"""ModernBERT for one unpadded text, without the work that cannot change its vector.

Two layers in three see only the tokens nearby. So their scores are computed in blocks along the
diagonal, and where only the first token is read in the end, the last layers leave out the tokens
that are too far away to reach it. The weights and the result are the original's.
"""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from retrieval.inference.model_config import Pooling

LOCAL = "sliding_attention"
# Smaller blocks compute fewer scores, but copy each key more often.
BLOCK_TOKENS = 64
# Low enough to vanish in a softmax, and finite in every precision.
MASKED_SCORE = -1e4


def token_states(model: Any, token_vectors: Tensor, pooling: Pooling) -> Tensor:
    """The last layer's states, as far as `pooling` reads them."""
    states = model.embeddings(inputs_embeds=token_vectors)
    positions = torch.arange(states.shape[1])
    rotations = {kind: _rotation(model, states, kind) for kind in set(model.config.layer_types)}
    blocks: dict[int | None, Blocks] = {}
    for layer, kept in zip(model.layers, _tokens_that_matter(model, pooling), strict=True):
        tokens = slice(states.shape[1])
        cos, sin = (angles[:, tokens] for angles in rotations[layer.attention_type])
        query, key, value = _project(layer.attn, layer.attn_norm(states), cos, sin)
        if layer.attention_type == LOCAL and kept not in blocks:
            reach = model.config.sliding_window
            blocks[kept] = Blocks.along(_first(positions, kept), positions[tokens], reach)
        attend = blocks[kept].attend if layer.attention_type == LOCAL else _attend
        heads = attend(_first(query, kept, dim=1), key, value)
        states = _first(states, kept, dim=1)
        states = states + layer.attn.Wo(heads.transpose(0, 1).reshape(1, -1, states.shape[2]))
        states = states + layer.mlp(layer.mlp_norm(states))
    final: Tensor = model.final_norm(states)
    return final


@dataclass(frozen=True)
class Blocks:
    """Runs of neighbouring queries, each with the run of keys that any of them can see."""

    queries: Tensor
    keys: Tensor
    mask: Tensor

    @classmethod
    def along(cls, queries: Tensor, keys: Tensor, reach: int) -> "Blocks":
        # Sizes are tensors, so that the exported graph works them out for each text.
        query_count, key_count = queries[-1] + 1, keys[-1] + 1
        count = (query_count + BLOCK_TOKENS - 1) // BLOCK_TOKENS
        size = (query_count + count - 1) // count
        span = torch.minimum(size + 2 * reach, key_count)
        starts = torch.arange(count)[:, None] * size  # type: ignore[call-overload]
        rows = torch.minimum(starts + queries[:size], query_count - 1)
        columns = torch.minimum((starts - reach).clamp(min=0), key_count - span) + keys[:span]
        is_near = (rows[:, :, None] - columns[:, None, :]).abs() <= reach
        return cls(rows, columns, torch.where(is_near, 0.0, MASKED_SCORE))

    def attend(self, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        heads = _attend(query[:, self.queries], key[:, self.keys], value[:, self.keys], self.mask)
        return heads.flatten(1, 2)[:, : query.shape[1]]


def _tokens_that_matter(model: Any, pooling: Pooling) -> list[int | None]:
    """For each layer, how many of its first outputs are needed; None for all."""
    needed: list[int | None] = [1 if pooling is Pooling.FIRST else None]
    for kind in reversed(model.config.layer_types[1:]):
        later = needed[0]
        needed.insert(0, later + model.config.sliding_window if later and kind == LOCAL else None)
    return needed


def _rotation(model: Any, states: Tensor, kind: str) -> tuple[Tensor, Tensor]:
    """Cosines, and sines whose first half is negated once here rather than in every layer."""
    cos, sin = model.rotary_emb(states, torch.arange(states.shape[1])[None], kind)
    front, back = sin.chunk(2, dim=-1)
    return cos, torch.cat([-front, back], dim=-1)


def _project(attention: Any, states: Tensor, cos: Tensor, sin: Tensor) -> list[Tensor]:
    """Queries, keys and values as (heads, tokens, width), the first two turned by position."""
    width, heads = attention.head_dim, attention.config.num_attention_heads
    projected = attention.Wqkv(states).view(-1, 3 * heads, width).transpose(0, 1)
    query_and_key, value = projected.split([2 * heads, heads])
    front, back = query_and_key.split(width // 2, dim=-1)
    query, key = (query_and_key * cos + torch.cat([back, front], dim=-1) * sin).split(heads)
    return [query, key, value]


def _attend(query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None = None) -> Tensor:
    scale: float = int(query.shape[-1]) ** -0.5
    scores = (query @ key.transpose(-2, -1)) * scale
    return (scores if mask is None else scores + mask).softmax(dim=-1) @ value


def _first(tensor: Tensor, count: int | None, *, dim: int = 0) -> Tensor:
    return tensor if count is None else tensor[(slice(None),) * dim + (slice(count),)]
