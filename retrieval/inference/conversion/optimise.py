"""Second step: build each candidate, and keep the fastest that agrees with torch."""

import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from retrieval.inference.conversion import onnx_int8, openvino_ir
from retrieval.inference.conversion.workspace import FLOAT_GRAPH_FILE, Samples
from retrieval.inference.encoders.base import normalise
from retrieval.inference.encoders.converted import (
    TOKEN_TABLE_FILE,
    VARIANT_FILE,
    TokenTable,
    Variant,
)
from retrieval.inference.encoders.loading import load_converted_encoder
from retrieval.inference.errors import ModelError

MIN_COSINE = 0.995
TIMED_RUNS = 5


@dataclass(frozen=True)
class Trial:
    variant: Variant
    worst_cosine: float
    tokens_per_second: float


def optimise(workspace: Path, candidates: Sequence[Variant]) -> None:
    """Leave in `workspace` only what serving the chosen variant needs."""
    trials = _faithful_trials(workspace, candidates) or _faithful_trials(
        workspace, [Variant.OPENVINO_FP32]
    )
    if not trials:
        raise ModelError("No converted form of the model agrees with the original.")
    chosen = max(trials, key=lambda trial: trial.tokens_per_second).variant
    for path in list(workspace.iterdir()):
        if path.stem != chosen and path.name != TOKEN_TABLE_FILE:
            path.unlink()
    (workspace / VARIANT_FILE).write_text(chosen)


def _faithful_trials(workspace: Path, variants: Sequence[Variant]) -> list[Trial]:
    samples = Samples.load(workspace)
    trials = []
    for variant in variants:
        try:
            _build(workspace, variant, samples)
            trial = _try(workspace, variant, samples)
        except Exception as error:  # whatever one runtime cannot do, the next may
            sys.stderr.write(f"  {variant}: unusable ({error})\n")
            continue
        sys.stderr.write(
            f"  {variant}: cosine {trial.worst_cosine:.4f} to the original at worst, "
            f"{trial.tokens_per_second:,.0f} tokens/s a core\n"
        )
        if trial.worst_cosine >= MIN_COSINE:
            trials.append(trial)
    return trials


def _build(workspace: Path, variant: Variant, samples: Samples) -> None:
    source, target = workspace / FLOAT_GRAPH_FILE, variant.graph_path(workspace)
    table = TokenTable(workspace)
    calibration = [table.look_up(token_ids) for token_ids in samples.calibration_ids]
    match variant:
        case Variant.ONNXRUNTIME_INT8:
            onnx_int8.quantise(source, target, calibration)
        case Variant.OPENVINO_INT8:
            openvino_ir.quantise(source, target, calibration)
        case Variant.OPENVINO_BF16 | Variant.OPENVINO_FP32:
            openvino_ir.convert(source, target)


def _try(workspace: Path, variant: Variant, samples: Samples) -> Trial:
    encoder = load_converted_encoder(workspace, variant, threads=1)
    vectors = normalise(encoder.encode(samples.check_ids))
    cosines = np.sum(vectors * samples.reference_vectors, axis=1)

    longest = max(samples.check_ids, key=len)
    durations = []
    for _ in range(TIMED_RUNS):
        started = time.process_time()  # other programs do not count against a candidate
        encoder.encode([longest])
        durations.append(time.process_time() - started)
    return Trial(variant, float(cosines.min()), len(longest) / min(durations))


if __name__ == "__main__":
    optimise(Path(sys.argv[1]), [Variant(name) for name in sys.argv[2:]])
