"""Read from a model's own files how its vectors are made."""

import json
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

from retrieval.inference.errors import ModelError

# Attention's time and memory grow with the square of a text's length.
MAX_TOKENS = 1024


class Pooling(StrEnum):
    FIRST = "cls"
    LAST = "lasttoken"
    MEAN = "mean"


_POOLING_FLAGS = {
    "pooling_mode_cls_token": Pooling.FIRST,
    "pooling_mode_lasttoken": Pooling.LAST,
    "pooling_mode_mean_tokens": Pooling.MEAN,
}


@dataclass(frozen=True)
class ModelConfig:
    pooling: Pooling
    max_tokens: int


def read_model_config(folder: Path) -> ModelConfig:
    try:
        return ModelConfig(pooling=_read_pooling(folder), max_tokens=_read_max_tokens(folder))
    except (OSError, KeyError, ValueError) as error:
        raise ModelError(
            f"Cannot use the model in {folder}: {error}. "
            "Choose a sentence-transformers model with CLS, mean or last-token pooling."
        ) from error


def _read_pooling(folder: Path) -> Pooling:
    if not (folder / "modules.json").exists():
        return Pooling.MEAN  # as sentence-transformers does for a bare transformer
    modules = {
        module["type"].rpartition(".")[2]: module["path"]
        for module in _read_json(folder / "modules.json")
    }
    if unsupported := modules.keys() - {"Transformer", "Pooling", "Normalize"}:
        raise ValueError(f"it needs the modules {sorted(unsupported)}")
    config = _read_json(folder / modules["Pooling"] / "config.json")
    if "pooling_mode" in config:
        return Pooling(config["pooling_mode"])
    flags = [name for name, value in config.items() if name.startswith("pooling_mode_") and value]
    if len(flags) != 1 or flags[0] not in _POOLING_FLAGS:
        raise ValueError(f"it pools by {flags}")
    return _POOLING_FLAGS[flags[0]]


def _read_max_tokens(folder: Path) -> int:
    limits = [MAX_TOKENS, _read_json(folder / "config.json").get("max_position_embeddings")]
    if (path := folder / "sentence_bert_config.json").exists():
        limits.append(_read_json(path).get("max_seq_length"))
    return min(limit for limit in limits if limit)


def _read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())
