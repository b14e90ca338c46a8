"""Find a model's files in a local folder, in the Hugging Face cache or, failing both, online."""

import contextlib
import sys
from pathlib import Path

import huggingface_hub.constants
from tokenizers import Tokenizer

from retrieval.inference.errors import ModelError, PassingModelError
from retrieval.inference.memory import release_freed_memory

# The library reads its opt-out on import, which may have come before this package's.
huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY = True

TOKENIZER_FILE = "tokenizer.json"
_USUAL_FILES = (
    TOKENIZER_FILE,
    "config.json",
    "modules.json",
    "sentence_bert_config.json",
    "*_Pooling/config.json",
)
# Repositories often hold the same weights in several more formats.
MODEL_FILES = (*_USUAL_FILES, "model*.safetensors", "model.safetensors.index.json")


def fetch_model(model: str) -> Path:
    """Return the folder that holds the model's configuration, tokenizer and weights."""
    return _fetch(
        model, wanted=MODEL_FILES, required=(TOKENIZER_FILE, "config.json", "model*.safetensors")
    )


def fetch_visual_model(model: str) -> Path:
    """The same for a model of pictures, with what says how to prepare its input."""
    required = (TOKENIZER_FILE, "config.json", "preprocessor_config.json", "model*.safetensors")
    optional = (
        *("*token*.json", "tokenizer.model"),
        *("chat_template.jinja", "model.safetensors.index.json"),
    )
    return _fetch(model, wanted=required + optional, required=required)


def load_tokenizer(model: str) -> Tokenizer:
    """Return the model's tokenizer, set neither to truncate nor to pad."""
    path = _fetch(model, wanted=(TOKENIZER_FILE,), required=(TOKENIZER_FILE,)) / TOKENIZER_FILE
    try:
        tokenizer = Tokenizer.from_file(str(path))
    except Exception as error:  # the library raises nothing narrower
        raise ModelError(f"Cannot read {path} ({error}). Download the model again.") from error
    tokenizer.no_truncation()
    tokenizer.no_padding()
    # Parsing a large vocabulary leaves some 150 MB behind.
    release_freed_memory()
    return tokenizer


def _fetch(model: str, *, wanted: tuple[str, ...], required: tuple[str, ...]) -> Path:
    folder = Path(model).expanduser()
    if not folder.is_dir():
        cached = _find_in_cache(model, wanted)
        if cached and not _missing(cached, required):
            return cached
        folder = _download(model, wanted)
        _remove_abandoned_downloads(model)
    if missing := _missing(folder, required):
        raise ModelError(
            f"The model {model} lacks {', '.join(missing)}. Choose a model that has these files."
        )
    return folder.resolve()


def _missing(folder: Path, patterns: tuple[str, ...]) -> list[str]:
    return [pattern for pattern in patterns if not any(folder.glob(pattern))]


def _cache_of(model: str) -> Path:
    return Path(huggingface_hub.constants.HF_HUB_CACHE, f"models--{model.replace('/', '--')}")


def _find_in_cache(model: str, patterns: tuple[str, ...]) -> Path | None:
    # Asking the library imports its HTTP stack, half a second that a plainly whole copy can spare.
    repository = _cache_of(model)
    with contextlib.suppress(OSError):
        snapshot = repository / "snapshots" / (repository / "refs" / "main").read_text()
        if (snapshot / "model.safetensors").exists() and not _missing(snapshot, _USUAL_FILES):
            return snapshot.resolve()
    try:
        folder = huggingface_hub.snapshot_download(
            model, allow_patterns=list(patterns), local_files_only=True
        )
    except (OSError, ValueError):
        return None
    return Path(folder).resolve()


def _download(model: str, patterns: tuple[str, ...]) -> Path:
    from huggingface_hub.errors import HFValidationError, RepositoryNotFoundError

    sys.stderr.write(f"Downloading {model} (once)...\n")
    try:
        return Path(huggingface_hub.snapshot_download(model, allow_patterns=list(patterns)))
    except Exception as error:  # the hub, its HTTP client and its storage share no base class
        is_misnamed = isinstance(error, HFValidationError | RepositoryNotFoundError)
        cause = str(error).partition("\n")[0]
        raise (ModelError if is_misnamed else PassingModelError)(
            f"Cannot download the model {model}. Check its name and the network, set HF_ENDPOINT "
            f"to a mirror, or name a local folder instead. The cause: {cause}"
        ) from error


def _remove_abandoned_downloads(model: str) -> None:
    """The library neither resumes nor removes what a killed process had fetched so far."""
    for part in _cache_of(model).glob("blobs/*.incomplete"):
        # Until its whole is there, another process may be writing it.
        if part.with_name(part.name.partition(".")[0]).exists():
            part.unlink(missing_ok=True)
