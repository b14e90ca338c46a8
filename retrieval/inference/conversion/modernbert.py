"""Spare ModernBERT the work that one unpadded text does not need."""

from typing import Any

import torch
import transformers

from retrieval.inference.model_config import Pooling

# Low enough to vanish in a softmax, and finite in every precision.
_MASKED_SCORE = -1e4
_ATTENTION_NAME = "unpadded"


def streamline(model: Any, pooling: Pooling) -> None:
    """Rewire the model for export. Only the states that `pooling` reads stay right."""
    # The stock function exports with guards for fully masked rows, which cannot occur here.
    transformers.AttentionInterface.register(_ATTENTION_NAME, _attend)
    model.set_attn_implementation(_ATTENTION_NAME)
    if pooling is Pooling.FIRST:
        last_layer = model.layers[-1]
        # Nothing reads the other tokens after the last attention, so most of a layer is saved.
        for module in (last_layer.attn.Wo, last_layer.mlp_norm):
            module.register_forward_pre_hook(lambda _, inputs: inputs[0][:, :1])


def attention_masks(model: Any, token_count: int) -> dict[str, torch.Tensor | None]:
    """Return one window mask for all local layers, and none for the global ones."""
    positions = torch.arange(token_count)
    in_window = (positions[:, None] - positions[None, :]).abs() <= model.config.sliding_window
    window_mask = torch.where(in_window, 0.0, _MASKED_SCORE)[None, None]
    return {"full_attention": None, "sliding_attention": window_mask}


def _attend(
    module: torch.nn.Module,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    mask: torch.Tensor | None,
    scaling: float,
    **_: object,
) -> tuple[torch.Tensor, None]:
    scores = (query @ key.transpose(2, 3)) * scaling
    if mask is not None:
        scores = scores + mask
    return (scores.softmax(dim=-1) @ value).transpose(1, 2), None
