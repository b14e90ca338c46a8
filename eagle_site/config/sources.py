"""Where settings come from: the environment, over a YAML file's profile, over the file."""

import os
import re
from pathlib import Path
from typing import Any

import yaml
from django.core.exceptions import ImproperlyConfigured
from pydantic import ValidationError
from pydantic_settings import (
    BaseSettings,
    InitSettingsSource,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    SettingsError,
)

from eagle_site.config.schema import Config

Tree = dict[str, Any]

PREFIX = "EAGLE_RAG_"
# EagleRAG reads these keys as SECTION_KEY too.
ALSO_UNPREFIXED = {
    "app": "host port",
    "auth": "api_key",
    "storage": "data_dir",
    "kb": "text_entity_limit visual_entity_limit",
    "postgres": "dsn",
    "minio": "endpoint access_key secret_key bucket",
    "milvus": "host port db_name",
    "celery": "broker_url",
    "knowhere": "mode base_url api_key timeout upload_timeout max_retries "
    "poll_interval poll_timeout",
    "pixelrag": "embed_device",
    "dashscope": "api_key",
    "llm": "model api_key base_url",
    "vlm": "model api_key base_url",
    "router": "mode recall_top_k final_top_k structure_max_nodes",
    "attachments": "ttl_hours max_image_bytes",
    "telemetry": "enabled",
}
SHORT_NAMES = {
    **{
        f"{section}_{key}".upper(): f"{section}.{key}"
        for section, keys in ALSO_UNPREFIXED.items()
        for key in keys.split()
    },
    **{
        f"VISUAL_EMBEDDING_{key.upper()}": f"embedding.visual.{key}"
        for key in ("provider", "model", "batch_size", "timeout_s", "max_retries", "dim", "api_key")
    },
    "KB_NAME": "kb_name",
    "TEXT_EMBEDDING_MODEL": "embedding.text.model",
    "RERANK_TEXT_MODEL": "rerank.text.model",
    "DASHSCOPE_BASE_URL": "embedding.text.base_url",
    "DASHSCOPE_API_BASE": "embedding.visual.base_url",
    "DASHSCOPE_HTTP_BASE_URL": "rerank.text.base_url",
    "INGEST_MAX_FILE_BYTES": "ingest.limits.max_file_bytes",
    "INGEST_MAX_PDF_PAGES": "ingest.limits.max_pdf_pages",
    "KNOWHERE_PARSING_MODEL": "knowhere.parsing_params.model",
    "ROUTER_LLM_ENABLED": "router.llm.enabled",
    "PLUGIN_NAMESPACE": "plugins.default_namespace",
    "AI_TELEMETRY_LOG_FILE": "telemetry.ai_log_file",
    "OP_LOG_FILE": "telemetry.op_log_file",
    "OTEL_TRACING_ENABLED": "telemetry.tracing_enabled",
    "OTEL_EXPORTER_OTLP_ENDPOINT": "telemetry.otlp_endpoint",
}
VARIABLE = re.compile(r"\$\{(?P<name>\w+)(?::-(?P<default>[^}]*))?\}")


class LayeredConfig(BaseSettings, Config):
    model_config = SettingsConfigDict(
        env_prefix=PREFIX, env_nested_delimiter="__", env_ignore_empty=True, extra="allow"
    )

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        layers = (_short_names(), *_file_layers())
        return env_settings, *(InitSettingsSource(settings_cls, layer) for layer in layers)


def load_config() -> Config:
    try:
        return LayeredConfig()
    except SettingsError as error:
        raise ImproperlyConfigured(f"Bad setting: {error}. Lists are written in JSON.") from None
    except ValidationError as error:
        # The values themselves stay out of the message: they may hold passwords.
        problems = [_describe(problem["loc"], problem["msg"]) for problem in error.errors()]
        raise ImproperlyConfigured("\n".join(problems)) from None


def _describe(location: tuple[int | str, ...], message: str) -> str:
    key = ".".join(map(str, location))
    names = [PREFIX + key.replace(".", "__").upper()]
    names += [name for name, target in SHORT_NAMES.items() if target == key]
    return f"Bad setting {key} ({' or '.join(names)}): {message}"


def _short_names() -> Tree:
    tree: Tree = {}
    for name, key in SHORT_NAMES.items():
        if value := os.environ.get(name):
            *sections, leaf = key.split(".")
            branch = tree
            for section in sections:
                branch = branch.setdefault(section, {})
            branch[leaf] = value
    return tree


def _file_layers() -> tuple[Tree, Tree]:
    path = os.environ.get(f"{PREFIX}SETTINGS_PATH")
    tree = _read_yaml(Path(path)) if path else {}
    profiles = {"core": {}, **(tree.pop("profiles", None) or {})}
    profile = os.environ.get(f"{PREFIX}PROFILE") or "core"
    if profile not in profiles:
        raise ImproperlyConfigured(
            f"Bad setting {PREFIX}PROFILE: {profile!r} is not one of {', '.join(profiles)}"
        )
    return profiles[profile] or {}, tree


def _read_yaml(path: Path) -> Tree:
    try:
        tree = yaml.safe_load(path.read_bytes()) or {}
    except (OSError, yaml.YAMLError) as error:
        raise ImproperlyConfigured(f"Bad setting {PREFIX}SETTINGS_PATH: {error}") from None
    if not isinstance(tree, dict):
        raise ImproperlyConfigured(f"Bad setting {PREFIX}SETTINGS_PATH: {path} is not a mapping")
    return {key: _expand(value) for key, value in tree.items()}


def _expand(value: Any) -> Any:
    """Fill in ${VAR:-default} after parsing, so that a variable's text is never read as YAML."""
    if isinstance(value, dict):
        return {key: _expand(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_expand(item) for item in value]
    if isinstance(value, str):
        return VARIABLE.sub(lambda use: os.environ.get(use["name"]) or use["default"] or "", value)
    return value
