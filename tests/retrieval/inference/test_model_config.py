import json

import pytest

from retrieval.inference.errors import ModelError
from retrieval.inference.model_config import ModelConfig, Pooling, read_model_config


def write_model(folder, pooling, modules=("Transformer", "Pooling")):
    files = {
        "config.json": {"max_position_embeddings": 512},
        "sentence_bert_config.json": {"max_seq_length": 256},
        "modules.json": [
            {"type": f"sentence_transformers.{name}", "path": name} for name in modules
        ],
        "Pooling/config.json": pooling,
    }
    (folder / "Pooling").mkdir()
    for name, content in files.items():
        (folder / name).write_text(json.dumps(content))


@pytest.mark.parametrize(
    ("config", "pooling"),
    [
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, Pooling.FIRST),
        ({"pooling_mode_cls_token": False, "pooling_mode_mean_tokens": True}, Pooling.MEAN),
        ({"pooling_mode": "lasttoken"}, Pooling.LAST),
    ],
)
def test_it_follows_the_models_own_settings(tmp_path, config, pooling):
    write_model(tmp_path, config)

    assert read_model_config(tmp_path) == ModelConfig(pooling, max_tokens=256)


def test_it_refuses_pooling_that_it_cannot_do(tmp_path):
    write_model(tmp_path, {"pooling_mode_max_tokens": True})

    with pytest.raises(ModelError, match="pooling_mode_max_tokens"):
        read_model_config(tmp_path)


def test_it_refuses_to_leave_out_a_projection(tmp_path):
    write_model(tmp_path, {"pooling_mode": "mean"}, modules=("Transformer", "Pooling", "Dense"))

    with pytest.raises(ModelError, match="Dense"):
        read_model_config(tmp_path)
