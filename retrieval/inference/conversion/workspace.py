"""What the export step hands to the optimise step."""

from pathlib import Path

from pydantic import BaseModel

FLOAT_GRAPH_FILE = "float.onnx"
SAMPLES_FILE = "samples.json"


class Samples(BaseModel):
    calibration_ids: list[list[int]]
    check_ids: list[list[int]]
    reference_vectors: list[list[float]]

    def save(self, workspace: Path) -> None:
        (workspace / SAMPLES_FILE).write_text(self.model_dump_json())

    @classmethod
    def load(cls, workspace: Path) -> "Samples":
        return cls.model_validate_json((workspace / SAMPLES_FILE).read_text())
