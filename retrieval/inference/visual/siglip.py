"""SigLIP 2 in torch: one tower for pictures and one for text."""

from pathlib import Path

import torch
import transformers
from PIL.Image import Image

from retrieval.inference.encoders.base import Floats
from retrieval.inference.visual.weights import load_weights


class Siglip:
    def __init__(self, folder: Path, *, device: str) -> None:
        self._model = load_weights(folder, device=device, dtype=torch.float32)
        self._device = device
        self._processor = transformers.AutoImageProcessor.from_pretrained(folder, backend="pil")
        self._tokenizer = transformers.AutoTokenizer.from_pretrained(folder)

    @torch.inference_mode()
    def encode_image(self, image: Image) -> Floats:
        inputs = self._processor(images=image, return_tensors="pt").to(self._device)
        vectors: torch.Tensor = self._model.get_image_features(**inputs).pooler_output
        return vectors[0].numpy(force=True)

    @torch.inference_mode()
    def encode_text(self, text: str) -> Floats:
        # As it was trained: in lower case, and padded to its full length with no mask.
        token_ids = self._tokenizer(
            text.lower(),
            padding="max_length",
            truncation=True,
            max_length=self._model.config.text_config.max_position_embeddings,
            return_tensors="pt",
        ).input_ids.to(self._device)
        vectors: torch.Tensor = self._model.get_text_features(input_ids=token_ids).pooler_output
        return vectors[0].numpy(force=True)
