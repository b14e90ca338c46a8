"""This process's plugins, loaded on first use. One that fails to load is left out whole."""

import atexit
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import Any

from django.conf import settings

from retrieval import telemetry
from retrieval.plugins.contract import CORE, PluginManifest, PluginPipeline
from retrieval.plugins.discovery import Candidate, Failure, Unloadable, discover, noting_failure
from retrieval.plugins.hooks import Hook, HookBus, HookContext
from retrieval.plugins.registry import EncoderRegistry

BUILT_IN_PIPELINES = ("knowhere", "pixelrag")

_loading = threading.RLock()


class Audit:
    def log_decision(self, **fields: object) -> None:
        telemetry.ai_event("plugin_decision", **fields)


@dataclass(frozen=True)
class PluginContext:
    plugin_namespace: str
    default_namespace: str
    settings: Any
    bus: HookBus
    encoder_registry: EncoderRegistry
    collection_registry: EncoderRegistry
    audit: Audit
    register_pipeline: Callable[[str, PluginPipeline], None]


class Host:
    def __init__(self) -> None:
        self.bus = HookBus()
        self.encoders = EncoderRegistry()
        self.pipelines: dict[str, PluginPipeline] = {}
        self.manifests = {
            CORE: PluginManifest(CORE, settings.VERSION, provides_pipelines=BUILT_IN_PIPELINES)
        }
        self.modules: list[str] = []
        self.celery_modules: list[str] = []
        self.failures: list[Failure] = []
        self.unloading = ExitStack()

    def load(self) -> None:
        for candidate in discover(self.failures):
            with noting_failure(candidate.module, self.failures), self._undone_on_failure():
                self._activate(candidate)
        context = HookContext(settings.EAGLE.plugins.default_namespace)
        for modules in self.bus.answers(Hook.CELERY_TASKS, context):
            for module in [modules] if isinstance(modules, str) else modules:
                with noting_failure(module, self.failures):
                    import_module(module)
                    self.celery_modules.append(module)
        self.failures += [Failure(Hook.CELERY_TASKS.name, reason) for reason in context.skipped]

    @property
    def problem(self) -> str:
        """Blank unless the profile's own plugin is missing or has failed."""
        profile = settings.EAGLE.plugins.default_namespace
        if profile in self.manifests:
            return ""
        return f"The plugin {profile} is not loaded; GET /health/plugins says why."

    def _activate(self, candidate: Candidate) -> None:
        plugin, manifest = candidate.plugin, candidate.manifest
        if missing := [name for name in manifest.depends_on if name not in self.manifests]:
            raise Unloadable(f"It depends on {missing[0]!r}, which is not loaded.")
        encoders = self.encoders.on_behalf_of(manifest.namespace)
        context = PluginContext(
            plugin_namespace=manifest.namespace,
            default_namespace=settings.EAGLE.plugins.default_namespace,
            settings=settings.EAGLE,
            bus=self.bus,
            encoder_registry=encoders,
            collection_registry=encoders,
            audit=Audit(),
            register_pipeline=self._register_pipeline,
        )
        _call_if_defined(plugin, "on_load", context)
        _call_if_defined(plugin, "ensure_collections", context)
        _call_if_defined(plugin, "register_hooks", self.bus)
        _call_if_defined(plugin, "register_mcp_tools")
        self.unloading.callback(_call_if_defined, plugin, "on_unload")
        self.manifests[manifest.namespace] = manifest
        self.modules.append(candidate.module)

    def _register_pipeline(self, name: str, pipeline: PluginPipeline) -> None:
        if name in (*BUILT_IN_PIPELINES, *self.pipelines):
            raise Unloadable(f"The pipeline name {name!r} is taken.")
        self.pipelines[name] = pipeline

    @contextmanager
    def _undone_on_failure(self) -> Iterator[None]:
        stores: list[dict[Any, Any]] = [
            self.bus.subscriptions,
            self.encoders.encoders,
            self.encoders.collections,
            self.pipelines,
        ]
        before = [dict(store) for store in stores]
        try:
            yield
        except BaseException:
            for store, content in zip(stores, before, strict=True):
                store.clear()
                store.update(content)
            raise


def host() -> Host:
    with _loading:
        return _loaded()


@cache
def _loaded() -> Host:
    loaded = Host()
    loaded.load()
    atexit.register(loaded.unloading.close)
    return loaded


def _call_if_defined(plugin: Any, method: str, *args: Any) -> None:
    if hasattr(plugin, method):
        getattr(plugin, method)(*args)
