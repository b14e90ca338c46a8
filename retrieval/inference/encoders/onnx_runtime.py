from pathlib import Path

import onnxruntime

from retrieval.inference.encoders.base import Floats
from retrieval.inference.encoders.converted import GRAPH_INPUT, ConvertedEncoder, Variant

# The runtime keeps its working memory for reuse, which after an overlong text is too much.
LONG_TEXT_TOKENS = 850


class OnnxRuntimeEncoder(ConvertedEncoder):
    def __init__(self, folder: Path, variant: Variant, *, cores_per_text: int) -> None:
        super().__init__(folder, variant)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = cores_per_text
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.enable_mem_pattern = False  # it would keep a plan for every length of text
        self._session = onnxruntime.InferenceSession(
            variant.graph_path(folder), options, providers=["CPUExecutionProvider"]
        )

    def _run(self, token_vectors: Floats) -> Floats:
        options = onnxruntime.RunOptions()
        if token_vectors.shape[1] > LONG_TEXT_TOKENS:
            options.add_run_config_entry("memory.enable_memory_arena_shrinkage", "cpu:0")
        vector: Floats = self._session.run(None, {GRAPH_INPUT: token_vectors}, options)[0]
        return vector
