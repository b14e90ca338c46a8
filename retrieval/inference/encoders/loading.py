from pathlib import Path

from retrieval.inference.encoders.base import Encoder
from retrieval.inference.encoders.converted import Variant

# A query is too short to keep more busy.
CORES_FOR_A_QUERY = 2


def load_converted_encoder(
    folder: Path, variant: Variant, *, threads: int, for_queries: bool = False
) -> Encoder:
    """Load a converted model that up to `threads` threads will call at once."""
    if variant is Variant.ONNXRUNTIME_INT8:
        from retrieval.inference.encoders.onnx_runtime import OnnxRuntimeEncoder

        cores = min(threads, CORES_FOR_A_QUERY) if for_queries else 1
        return OnnxRuntimeEncoder(folder, variant, cores_per_text=cores)

    from retrieval.inference.encoders.open_vino import OpenVinoEncoder

    return OpenVinoEncoder(folder, variant, threads=threads)
