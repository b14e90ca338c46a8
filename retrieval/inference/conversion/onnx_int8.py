"""Quantise a graph's linear layers for ONNX Runtime, whose int8 is fast even on plain AVX2.

The runtime's own quantiser leaves a cosine of about 0.96, because a few channels and a few
tokens are far larger than the rest and use up the range. Here channels are evened out against
the weights (SmoothQuant, arXiv:2211.10438) and tokens against each other.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

from retrieval.inference.encoders.base import Floats
from retrieval.inference.encoders.converted import GRAPH_INPUT

# Without VNNI, two products of a byte and a weight are summed in 16 bits: 2 * 255 * 64 just fits.
WEIGHT_LIMIT = 64
_CONTRIB_DOMAIN = "com.microsoft"
_EPSILON = 1e-5


def quantise(source: Path, target: Path, calibration: Sequence[Floats]) -> None:
    model = onnx.load(source)
    graph = model.graph
    constants = {tensor.name: tensor for tensor in graph.initializer}
    linear_layers = {
        node.name: node
        for node in graph.node
        if node.op_type == "MatMul" and node.input[1] in constants
    }
    peaks = _channel_peaks(model, {node.input[0] for node in linear_layers.values()}, calibration)

    nodes = []
    for node in graph.node:
        if node.name in linear_layers:
            weights = numpy_helper.to_array(constants[node.input[1]])
            nodes += _quantise_layer(graph, node, weights, peaks[node.input[0]])
        else:
            nodes.append(node)
    used = {name for node in nodes for name in node.input}
    tensors = [tensor for tensor in graph.initializer if tensor.name in used]
    quantised = helper.make_model(
        helper.make_graph(nodes, graph.name, graph.input, graph.output, tensors),
        opset_imports=[*model.opset_import, helper.make_opsetid(_CONTRIB_DOMAIN, 1)],
        ir_version=model.ir_version,
    )
    onnx.save(quantised, target)


def _channel_peaks(
    model: onnx.ModelProto, tensor_names: set[str], calibration: Sequence[Floats]
) -> dict[str, Floats]:
    """Return the largest magnitude that each channel of each tensor reaches."""
    names = sorted(tensor_names)
    probe = onnx.ModelProto()
    probe.CopyFrom(model)
    probe.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    session = onnxruntime.InferenceSession(
        probe.SerializeToString(), providers=["CPUExecutionProvider"]
    )
    peaks: dict[str, Floats] = {}
    for token_vectors in calibration:
        tensors = session.run(names, {GRAPH_INPUT: token_vectors})
        for name, tensor in zip(names, tensors, strict=True):
            peak = np.abs(tensor).reshape(-1, tensor.shape[-1]).max(axis=0)
            peaks[name] = np.maximum(peak, peaks.get(name, _EPSILON))
    return peaks


def _quantise_layer(
    graph: onnx.GraphProto, layer: onnx.NodeProto, weights: Floats, input_peaks: Floats
) -> list[onnx.NodeProto]:
    """Add the layer's int8 weights to the graph, and return the nodes that replace it."""
    nodes: list[onnx.NodeProto] = []

    def constant(label: str, value: np.ndarray) -> str:
        name = f"{layer.name}/{label}"
        graph.initializer.append(numpy_helper.from_array(value, name))
        return name

    def apply(operator: str, *inputs: str, domain: str = "", axes: list[int] | None = None) -> str:
        name = f"{layer.name}/{len(nodes)}"
        nodes.append(helper.make_node(operator, inputs, [name], name, domain=domain, axes=axes))
        return name

    smoothing = np.sqrt(input_peaks / np.maximum(np.abs(weights).max(axis=1), _EPSILON))
    weights = weights * smoothing[:, np.newaxis]
    steps = np.maximum(np.abs(weights).max(axis=0), _EPSILON) / WEIGHT_LIMIT
    int8_weights = constant("weights", np.round(weights / steps).astype(np.int8))
    weight_steps = constant("steps", steps)
    inputs = apply("Mul", layer.input[0], constant("smoothing", 1 / smoothing))

    input_width, output_width = weights.shape
    if output_width > input_width:
        # A widening layer follows a normalisation, which has evened out the tokens already.
        apply("DynamicQuantizeMatMul", inputs, int8_weights, weight_steps, domain=_CONTRIB_DOMAIN)
    else:
        token_peaks = apply("ReduceMax", apply("Abs", inputs), axes=[-1])
        token_peaks = apply("Add", token_peaks, constant("epsilon", np.array(_EPSILON, np.float32)))
        inputs = apply("Div", inputs, token_peaks)
        product = apply(
            "DynamicQuantizeMatMul", inputs, int8_weights, weight_steps, domain=_CONTRIB_DOMAIN
        )
        apply("Mul", product, token_peaks)
    nodes[-1].output[0] = layer.output[0]
    return nodes
