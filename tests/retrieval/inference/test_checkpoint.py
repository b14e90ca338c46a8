import numpy as np
import pytest
from safetensors.numpy import save_file

from retrieval.inference.errors import ModelError
from retrieval.inference.visual.lean.checkpoint import Checkpoint

TABLE = np.arange(12, dtype=np.float32).reshape(4, 3)


@pytest.fixture
def path(tmp_path):
    tensors = {"text.bias": TABLE[0], "text.table": TABLE, "text.half": TABLE.astype(np.float16)}
    save_file(tensors, path := tmp_path / "model.safetensors", metadata={"format": "pt"})
    return path


def test_it_reads_a_tensor_or_some_of_its_rows(path):
    weights = Checkpoint.open(path).under("text")

    assert np.array_equal(weights["table"], TABLE)
    assert np.array_equal(weights.rows("table", [3, 0, 3]), TABLE[[3, 0, 3]])


@pytest.mark.parametrize("name", ["absent", "half"])
def test_it_never_makes_up_a_weight(path, name):
    with pytest.raises(ModelError, match=f"lacks text.{name}"):
        Checkpoint.open(path).under("text")[name]


def test_a_file_that_was_cut_short_is_refused(path):
    path.write_bytes(path.read_bytes()[:-4])

    with pytest.raises(ModelError, match="Download it again"):
        Checkpoint.open(path)
