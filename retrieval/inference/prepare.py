"""Download and convert a text model once, so that every later start is quick and offline."""

import hashlib
import platform
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Literal

from filelock import FileLock
from platformdirs import user_cache_path

from retrieval.inference.encoders.converted import VARIANT_FILE, Variant
from retrieval.inference.errors import ModelError
from retrieval.inference.hardware import has_usable_gpu, processor_abilities
from retrieval.inference.hub import MODEL_FILES, fetch_model
from retrieval.inference.model_config import read_model_config

Runtime = Literal["auto", "openvino", "torch"]

# Raise this when a change to the conversion should replace the models that users have cached.
CONVERSION_VERSION = 2
_IMPORT_ROOT = Path(__file__).parents[2]


@dataclass(frozen=True)
class OriginalModel:
    folder: Path
    device: str


@dataclass(frozen=True)
class ConvertedModel:
    folder: Path
    variant: Variant


def prepare_text_model(model: str, *, runtime: Runtime = "auto", device: str = "auto") -> None:
    """Do now whatever serving `model` would otherwise wait for, or raise `ModelError`."""
    get_prepared_model(model, runtime=runtime, device=device)


def get_prepared_model(
    model: str, *, runtime: Runtime, device: str
) -> OriginalModel | ConvertedModel:
    if device == "auto":
        device = "cuda" if runtime != "openvino" and has_usable_gpu() else "cpu"
    if runtime == "openvino" and device != "cpu":
        raise ModelError(f'The runtime "openvino" is for the CPU. Choose "torch" for {device}.')
    original = fetch_model(model)
    read_model_config(original)  # refuses an unsupported model before any time is spent on it
    if runtime == "torch" or device != "cpu":
        return OriginalModel(original, device)

    candidates = candidate_variants(runtime, processor_abilities())
    folder = user_cache_path("eagle-rag") / "text-models" / _cache_key(original, candidates)
    if not folder.exists():
        try:
            _convert_once(model, original, folder, candidates)
        except OSError as error:
            raise ModelError(
                f"Cannot store the converted model in {folder.parent} ({error}). "
                "Make that folder writable, with 1 GB free."
            ) from error
    return ConvertedModel(folder, Variant((folder / VARIANT_FILE).read_text()))


def candidate_variants(runtime: Runtime, abilities: frozenset[str]) -> list[Variant]:
    """List the variants that may beat fp32, which is the last resort, on such a processor."""
    is_promising = {
        Variant.ONNXRUNTIME_INT8: runtime == "auto",
        Variant.OPENVINO_INT8: "int8" in abilities,
        Variant.OPENVINO_BF16: "bf16" in abilities,
    }
    return [variant for variant, promising in is_promising.items() if promising]


def _cache_key(original: Path, candidates: list[Variant]) -> str:
    # A snapshot's path names its revision, but a local folder can be edited in place.
    files = sorted(path for pattern in MODEL_FILES for path in original.glob(pattern))
    facts = (
        CONVERSION_VERSION,
        [(str(path), path.stat().st_size, int(path.stat().st_mtime)) for path in files],
        version("onnxruntime"),
        version("openvino"),
        platform.machine(),
        sorted(processor_abilities()),
        [str(variant) for variant in candidates],
    )
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:20]


def _convert_once(model: str, original: Path, folder: Path, candidates: list[Variant]) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if folder.exists():  # another process held the lock and did the work
            return
        sys.stderr.write(f"Tuning {model} for this processor (once; a minute or so)...\n")
        prefix = f"{folder.name}.partial-"
        for abandoned in folder.parent.glob(f"{prefix}*"):
            shutil.rmtree(abandoned, ignore_errors=True)
        with tempfile.TemporaryDirectory(prefix=prefix, dir=folder.parent) as scratch:
            workspace = Path(scratch) / "model"
            workspace.mkdir()
            _run_step(model, "export", original, workspace)
            _run_step(model, "optimise", workspace, *candidates)
            workspace.rename(folder)  # the folder appears whole or not at all


def _run_step(model: str, step: str, *arguments: Path | str) -> None:
    command = [sys.executable, "-m", f"retrieval.inference.conversion.{step}", *map(str, arguments)]
    # Steps report on stderr; stdout carries only their libraries' progress bars.
    status = subprocess.run(command, cwd=_IMPORT_ROOT, stdout=subprocess.DEVNULL).returncode
    if status:
        raise ModelError(
            f"Cannot convert {model}: its {step} step ended with status {status}. Check that "
            '3 GB of memory and 1 GB of disk are free, or choose the slower runtime "torch".'
        )
