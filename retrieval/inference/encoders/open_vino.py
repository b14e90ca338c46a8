from pathlib import Path
from queue import SimpleQueue

import openvino

from retrieval.inference.encoders.base import Floats
from retrieval.inference.encoders.converted import ConvertedEncoder, Variant
from retrieval.inference.hardware import processor_abilities

# Kernels are compiled for each length of text, and by default thousands are kept.
KERNEL_CACHE_SIZE = 256


class OpenVinoEncoder(ConvertedEncoder):
    def __init__(self, folder: Path, variant: Variant, *, threads: int) -> None:
        super().__init__(folder, variant)
        use_bf16 = variant is not Variant.OPENVINO_FP32 and "bf16" in processor_abilities()
        model = openvino.Core().compile_model(
            variant.graph_path(folder),
            "CPU",
            {
                "INFERENCE_PRECISION_HINT": "bf16" if use_bf16 else "f32",
                "NUM_STREAMS": str(threads),
                "INFERENCE_NUM_THREADS": threads,
                "ENABLE_HYPER_THREADING": True,
                "ENABLE_CPU_PINNING": False,
                "CPU_RUNTIME_CACHE_CAPACITY": KERNEL_CACHE_SIZE,
            },
        )
        self._idle_requests: SimpleQueue[openvino.InferRequest] = SimpleQueue()
        for _ in range(threads):
            self._idle_requests.put(model.create_infer_request())

    def _run(self, token_vectors: Floats) -> Floats:
        request = self._idle_requests.get()
        try:
            vector: Floats = request.infer(token_vectors)[0]
        finally:
            self._idle_requests.put(request)
        return vector
