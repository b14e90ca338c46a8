from pathlib import Path

from retrieval.inference.encoders.base import Encoder
from retrieval.inference.encoders.converted import Variant


def load_converted_encoder(folder: Path, variant: Variant, *, threads: int) -> Encoder:
    """Load a converted model that up to `threads` threads will call at once."""
    if variant is Variant.ONNXRUNTIME_INT8:
        from retrieval.inference.encoders.onnx_runtime import OnnxRuntimeEncoder

        return OnnxRuntimeEncoder(folder, variant)

    from retrieval.inference.encoders.open_vino import OpenVinoEncoder

    return OpenVinoEncoder(folder, variant, threads=threads)
