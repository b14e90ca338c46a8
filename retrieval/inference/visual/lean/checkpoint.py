"""Reads a safetensors file of fp32 weights, and holds none of it in memory."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import safetensors

from retrieval.inference.encoders.base import Floats
from retrieval.inference.errors import ModelError

LENGTH_BYTES = 8
FLOAT = np.dtype("<f4")


class Place(NamedTuple):
    offset: int
    shape: tuple[int, ...]


@dataclass(frozen=True)
class Checkpoint:
    """The format's own library maps the whole file, so that all which it has read stays."""

    path: Path
    places: dict[str, Place]
    prefix: str = ""

    @classmethod
    def open(cls, path: Path) -> Self:
        try:
            safetensors.safe_open(path, "numpy")
        except safetensors.SafetensorError as error:
            raise ModelError(f"{path} is damaged ({error}). Download it again.") from error
        with path.open("rb") as file:
            length = int.from_bytes(file.read(LENGTH_BYTES), "little")
            header = json.loads(file.read(length))
        places = {
            name: Place(LENGTH_BYTES + length + entry["data_offsets"][0], tuple(entry["shape"]))
            for name, entry in header.items()
            if entry.get("dtype") == "F32"
        }
        return cls(path, places)

    def under(self, module: str) -> Self:
        return replace(self, prefix=f"{self.prefix}{module}.")

    def __getitem__(self, name: str) -> Floats:
        """Mapped from the file for as long as the array lives."""
        # Given a Path, numpy resolves its links, which takes longer than the mapping.
        return np.asarray(np.memmap(str(self.path), FLOAT, "r", *self._place(name)))

    def rows(self, name: str, numbers: Sequence[int]) -> Floats:
        """Read, since through a map each row would bring megabytes of its neighbours in."""
        start, (_, width) = self._place(name)
        rows = np.empty((len(numbers), width), FLOAT)
        with self.path.open("rb", buffering=0) as file:
            for number, row in zip(numbers, rows, strict=True):
                file.seek(start + number * row.nbytes)
                file.readinto(row.data)
        return rows

    def _place(self, name: str) -> Place:
        if place := self.places.get(self.prefix + name):
            return place
        raise ModelError(f"{self.path} lacks {self.prefix}{name} in fp32. Download it again.")
