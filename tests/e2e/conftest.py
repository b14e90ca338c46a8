import os

import pytest

from tests.conftest import QUICK
from tests.support.collector import collecting
from tests.support.plugins import install_example
from tests.support.rigging import rigged
from tests.support.stack import ROOT, Stack


@pytest.fixture(scope="session")
def collector():
    with collecting() as collector:
        yield collector


@pytest.fixture(scope="session")
def customised(tmp_path_factory, collector):
    """An installation with plugins, tracing, one retry, and the parser's `rigs.TRAPS`."""
    folder = tmp_path_factory.mktemp("customised")
    path = [str(ROOT), *install_example(folder / "site")]
    (folder / "site/broken.py").write_text("print('loading')\nimport no_such_library\n")
    (inbox := folder / "inbox").mkdir()
    env = {
        **rigged("trapped_parser"),
        "PYTHONPATH": os.pathsep.join(path),
        "PLUGIN_NAMESPACE": "harbour",
        "OTEL_TRACING_ENABLED": "true",
        "OTEL_EXPORTER_OTLP_ENDPOINT": collector.url,
        "no_proxy": "127.0.0.1",
    }
    with Stack(
        folder,
        env=env,
        plugins__enabled='["broken", "tests.support.harbour"]',
        mcp__ingest_folders=f'["{inbox}"]',
        mcp__max_retries=1,
        mcp__circuit_reset_seconds=4,
        celery__max_retries=1,
        **QUICK,
    ) as stack:
        yield stack
