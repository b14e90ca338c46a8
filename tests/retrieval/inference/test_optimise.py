import numpy as np
import onnx
import pytest

from retrieval.inference.conversion.optimise import optimise
from retrieval.inference.conversion.workspace import FLOAT_GRAPH_FILE, Samples
from retrieval.inference.encoders.base import normalise
from retrieval.inference.encoders.converted import TOKEN_TABLE_FILE, VARIANT_FILE, Variant
from retrieval.inference.errors import ModelError

ONE_LAYER = """
    <ir_version: 8, opset_import: ["": 17]>
    model (float[1, tokens, 2] token_vectors) => (float[1, 2] vector) {
        [linear] states = MatMul(token_vectors, weights)
        [pool] vector = ReduceMean<axes = [1], keepdims = 0>(states)
    }
"""


def export_one_layer(workspace, *, token, weights, reference):
    model = onnx.parser.parse_model(ONE_LAYER)
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.float32(weights), "weights"))
    onnx.save(model, workspace / FLOAT_GRAPH_FILE)
    np.save(workspace / TOKEN_TABLE_FILE, np.float16([token]))
    vectors = normalise(np.float32([reference])).tolist()
    Samples(calibration_ids=[[0]], check_ids=[[0]], reference_vectors=vectors).save(workspace)


def test_it_keeps_only_int8_when_that_is_faithful(tmp_path):
    export_one_layer(tmp_path, token=[1, 1], weights=[[1, 2], [3, 4]], reference=[4, 6])

    optimise(tmp_path, [Variant.ONNXRUNTIME_INT8])

    names = {path.name for path in tmp_path.iterdir()}
    assert names == {"onnxruntime-int8.onnx", TOKEN_TABLE_FILE, VARIANT_FILE}


def test_it_falls_back_to_fp32_when_int8_strays(tmp_path):
    # The answer lies in a difference between weights that is too fine for int8.
    weights = [[1000, 1], [-999, 0]]
    export_one_layer(tmp_path, token=[1, 1], weights=weights, reference=[1, 1])

    optimise(tmp_path, [Variant.ONNXRUNTIME_INT8])

    assert (tmp_path / VARIANT_FILE).read_text() == Variant.OPENVINO_FP32


def test_it_refuses_a_graph_that_disagrees_with_the_original(tmp_path):
    export_one_layer(tmp_path, token=[1, 1], weights=[[1, 2], [3, 4]], reference=[6, -4])

    with pytest.raises(ModelError, match="agrees"):
        optimise(tmp_path, [Variant.ONNXRUNTIME_INT8])
