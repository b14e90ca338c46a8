"""Loads the networks that come inside RapidOCR's package, so that nothing is downloaded."""

from pathlib import Path

import numpy as np
import rapidocr
from numpy.typing import NDArray

from retrieval.inference.encoders.base import Floats
from retrieval.inference.sessions import Session

MODELS = Path(rapidocr.__file__).parent / "models"

Pixels = NDArray[np.uint8]
"""Rows, columns, and blue, green and red."""


class Network:
    def __init__(self, model: Path | bytes, *, threads: int) -> None:
        self._session = Session(model, threads=threads)
        self.metadata = self._session.metadata

    def __call__(self, pixels: Pixels) -> Floats:
        planes = np.ascontiguousarray(pixels.transpose(2, 0, 1), np.float32)
        planes /= 127.5
        planes -= 1
        return np.asarray(self._session.run({"x": planes[None]})[0])
