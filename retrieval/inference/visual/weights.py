from pathlib import Path
from typing import Any

import torch
import transformers
from joblib import cpu_count

from retrieval.inference.errors import ModelError


def load_weights(folder: Path, *, device: str, dtype: torch.dtype) -> Any:
    torch.set_num_threads(cpu_count())
    transformers.logging.disable_progress_bar()
    # It warns of defaults that SigLIP 2 never uses, at every load.
    transformers.logging.set_verbosity_error()
    model, report = transformers.AutoModel.from_pretrained(
        folder, dtype=dtype, trust_remote_code=False, output_loading_info=True
    )
    # The library would make them up, and every vector would be meaningless.
    if missing := report["missing_keys"]:
        raise ModelError(f"{folder} lacks weights, such as {min(missing)}. Download it again.")
    return model.to(device).eval()
