"""Write a graph in OpenVINO's format, as it is or quantised."""

import logging
from collections.abc import Sequence
from pathlib import Path

import openvino

from retrieval.inference.encoders.base import Floats

SMOOTHING_STRENGTH = 0.6


def convert(source: Path, target: Path) -> None:
    openvino.save_model(openvino.Core().read_model(source), target, compress_to_fp16=False)


def quantise(source: Path, target: Path, calibration: Sequence[Floats]) -> None:
    """Quantise statically, for a processor with VNNI: on any other the sums overflow."""
    import nncf  # slow to import, and of no use on most processors

    nncf.set_log_level(logging.ERROR)
    model = openvino.Core().read_model(source)
    quantised = nncf.quantize(
        model,
        nncf.Dataset(calibration),
        subset_size=len(calibration),
        model_type=nncf.ModelType.TRANSFORMER,
        ignored_scope=nncf.IgnoredScope(names=_sensitive_products(model)),
        advanced_parameters=nncf.AdvancedQuantizationParameters(
            overflow_fix=nncf.OverflowFix.DISABLE,
            smooth_quant_alphas=nncf.AdvancedSmoothQuantParameters(matmul=SMOOTHING_STRENGTH),
        ),
    )
    openvino.save_model(quantised, target, compress_to_fp16=False)


def _sensitive_products(model: openvino.Model) -> list[str]:
    """Name attention's products and the narrowing layers, whose inputs no fixed range suits."""
    names = []
    for node in model.get_ops():
        if node.get_type_name() == "MatMul":
            shape = node.get_input_partial_shape(1)
            is_linear_layer = shape.is_static and len(shape) == 2
            if not is_linear_layer or shape[0].get_length() > shape[1].get_length():
                names.append(node.get_friendly_name())
    return names
