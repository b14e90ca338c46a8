"""Qwen3-VL-Embedding, asked as PixelRAG asks it: the vector is the state of a chat's last token."""

from pathlib import Path
from typing import Any

import torch
import transformers
from PIL.Image import Image, Resampling

from retrieval.inference.encoders.base import Floats
from retrieval.inference.hardware import processor_abilities
from retrieval.inference.visual.weights import load_weights

MAX_WIDTH = 875
SIDE_STEP = 28
# Its processor refuses a picture that is much longer for its breadth.
MAX_ASPECT = 100


class Qwen:
    def __init__(self, folder: Path, *, device: str, instruction: str) -> None:
        has_bf16 = device != "cpu" or "bf16" in processor_abilities()
        dtype = torch.bfloat16 if has_bf16 else torch.float32
        self._model = load_weights(folder, device=device, dtype=dtype)
        self._device = device
        # The model's whole processor would need torchvision, for videos.
        self._processor = transformers.AutoImageProcessor.from_pretrained(folder, backend="pil")
        self._tokenizer: Any = transformers.AutoTokenizer.from_pretrained(folder)
        self._image_token: int = self._model.config.image_token_id
        placeholder = str(self._tokenizer.convert_ids_to_tokens(self._image_token))
        self._around_image = self._chat_around({"type": "image"}, instruction)
        self._around_text = self._chat_around({"type": "text", "text": placeholder}, instruction)

    def encode_image(self, image: Image) -> Floats:
        inputs = self._processor(images=_fitted(image), return_tensors="pt").to(self._device)
        count = int(inputs.image_grid_thw.prod()) // self._processor.merge_size**2
        before, after = self._around_image
        return self._last_state([*before, *[self._image_token] * count, *after], **inputs)

    def encode_text(self, text: str) -> Floats:
        # A query that spells out one of the chat's own tokens is still only text.
        tokens = self._tokenizer.encode(text, add_special_tokens=False, split_special_tokens=True)
        before, after = self._around_text
        return self._last_state([*before, *tokens, *after])

    def _chat_around(self, turn: dict[str, str], instruction: str) -> tuple[list[int], list[int]]:
        """The tokens before and after the image token that the user's turn holds."""
        chat = [
            {"role": "system", "content": [{"type": "text", "text": instruction}]},
            {"role": "user", "content": [turn]},
        ]
        tokens = self._tokenizer.encode(
            self._tokenizer.apply_chat_template(chat, add_generation_prompt=True, tokenize=False)
        )
        place = tokens.index(self._image_token)
        return tokens[:place], tokens[place + 1 :]

    @torch.inference_mode()
    def _last_state(self, tokens: list[int], **picture: torch.Tensor) -> Floats:
        token_ids = torch.tensor([tokens], device=self._device)
        states: torch.Tensor = self._model(
            input_ids=token_ids,
            mm_token_type_ids=(token_ids == self._image_token).int(),
            use_cache=False,
            **picture,
        ).last_hidden_state
        return states[0, -1].float().numpy(force=True)


def _fitted(image: Image) -> Image:
    size = list(image.size)
    if image.width > MAX_WIDTH:
        size = [round(side * MAX_WIDTH / image.width / SIDE_STEP) * SIDE_STEP for side in size]
    width, height = (max(side, max(size) // MAX_ASPECT + 1) for side in size)
    return image.resize((width, height), Resampling.LANCZOS)
