"""The files of a converted model, and what the runtimes that read them share."""

import os
import weakref
from abc import ABC, abstractmethod
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path

import numpy as np

from retrieval.inference.encoders.base import Floats, TokenIds

GRAPH_INPUT = "token_vectors"
TOKEN_TABLE_FILE = "token_table.npy"
VARIANT_FILE = "variant.txt"


class Variant(StrEnum):
    ONNXRUNTIME_INT8 = "onnxruntime-int8"
    OPENVINO_INT8 = "openvino-int8"
    OPENVINO_BF16 = "openvino-bf16"
    OPENVINO_FP32 = "openvino-fp32"

    def graph_path(self, folder: Path) -> Path:
        suffix = "onnx" if self is Variant.ONNXRUNTIME_INT8 else "xml"
        return folder / f"{self}.{suffix}"


class TokenTable:
    """The model's input embeddings, which are most of a multilingual model's weights.

    Rows are read from the file as they are needed. Through a memory map each row would bring
    its neighbours in, until the process held the whole table.
    """

    def __init__(self, folder: Path) -> None:
        layout = np.load(folder / TOKEN_TABLE_FILE, mmap_mode="r")
        self._start, self._row_bytes, self._dtype = layout.offset, layout.strides[0], layout.dtype
        self._file = os.open(folder / TOKEN_TABLE_FILE, os.O_RDONLY)
        weakref.finalize(self, os.close, self._file)

    def look_up(self, token_ids: TokenIds) -> Floats:
        size = self._row_bytes
        rows = b"".join(os.pread(self._file, size, self._start + id_ * size) for id_ in token_ids)
        return np.frombuffer(rows, self._dtype).astype(np.float32).reshape(1, len(token_ids), -1)


class ConvertedEncoder(ABC):
    # One text fills a core. Alone, it needs no padding and no neighbour can sway its vector.
    batch_size = 1

    def __init__(self, folder: Path, variant: Variant) -> None:
        self.runtime = str(variant)
        self._table = TokenTable(folder)

    def encode(self, batch: Sequence[TokenIds]) -> Floats:
        return np.concatenate([self._run(self._table.look_up(token_ids)) for token_ids in batch])

    @abstractmethod
    def _run(self, token_vectors: Floats) -> Floats:
        """Map one text's (1, tokens, width) input to its (1, dimension) vector."""
