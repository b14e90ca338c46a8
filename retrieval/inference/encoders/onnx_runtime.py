from pathlib import Path

import onnxruntime

from retrieval.inference.encoders.base import Floats
from retrieval.inference.encoders.converted import GRAPH_INPUT, ConvertedEncoder, Variant


class OnnxRuntimeEncoder(ConvertedEncoder):
    def __init__(self, folder: Path, variant: Variant) -> None:
        super().__init__(folder, variant)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # it would keep a plan for every length of text
        self._session = onnxruntime.InferenceSession(
            variant.graph_path(folder), options, providers=["CPUExecutionProvider"]
        )

    def _run(self, token_vectors: Floats) -> Floats:
        vector: Floats = self._session.run(None, {GRAPH_INPUT: token_vectors})[0]
        return vector
