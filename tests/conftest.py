"""Fixtures for two kinds of test.

In-process tests use `db`, `api` and `kb`; with `work` they also run the stages, against a real
model server and a real Milvus. End-to-end tests use `stack` or `cluster`: whole installations.
"""

import os
import subprocess
from contextlib import ExitStack

import pytest
from django.conf import settings as django_settings
from django.core.files.base import ContentFile
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings
from rest_framework.test import APIClient

import eagle_site.celery  # noqa: F401
from ingest.jobs import leases
from ingest.jobs.execution import execute
from ingest.models import Queue
from ingest.services import knowledge_bases, uploads
from ops.supervisor import services
from retrieval import access
from retrieval.inference.prepare import prepare_text_model
from retrieval.milvus.connection import connected
from retrieval.models import KnowledgeBase
from tests.support.servers import S3, Postgres, Redis, free_port
from tests.support.stack import Stack
from tests.support.waiting import eventually

hypothesis_settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
hypothesis_settings.load_profile("seeded")

pytest_plugins = ["tests.scheduling"]

# Short waits, so that recovery takes seconds; but on a busy machine a slow search is no fault.
QUICK = {"celery__retry_backoff": 0.2, "celery__lease_seconds": 5, "router__retriever_timeout": 30}


@pytest.fixture
def config(settings):
    """The operator's settings, which a test may change."""
    settings.EAGLE = settings.EAGLE.model_copy(deep=True)
    return settings.EAGLE


@pytest.fixture
def api(db):
    client = APIClient()
    client.credentials(HTTP_AUTHORIZATION=f"Bearer {access.create_key(name='tests')}")
    client.default_format = "json"
    return client


@pytest.fixture
def kb(db):
    return knowledge_bases.ensure_kb(name="default")


@pytest.fixture
def submit(kb):
    """Upload text or bytes through the service, and give the job."""

    def submit(name, content, *, kb_name=kb.name, **options):
        content = ContentFile(content.encode() if isinstance(content, str) else content)
        kb, details = KnowledgeBase.objects.named(kb_name), uploads.Details(**options)
        return uploads.submit_file(kb=kb, content=content, name=name, details=details).job

    return submit


@pytest.fixture(scope="session")
def backends():
    """The model server and Milvus Lite, started as `up` starts them."""
    model = django_settings.EAGLE.embedding.text.model
    prepare_text_model(model)
    plan = services.plan(host="127.0.0.1", port=free_port(), text_models=[model])
    wanted = [service for service in plan if service.stops_last]
    env = {**os.environ, "DJANGO_SETTINGS_MODULE": "eagle_site.settings"}
    with ExitStack() as cleanup:
        for service in wanted:
            process = cleanup.enter_context(subprocess.Popen(service.command, env=env))
            cleanup.callback(process.kill)
        for service in wanted:
            eventually(service.answers, seconds=120)
        yield


@pytest.fixture
def work(transactional_db, backends):
    """A function that runs every queued stage here and now."""

    def work():
        while lease := next(filter(None, (leases.claim(q, worker="test") for q in Queue)), None):
            execute(lease)

    yield work
    with connected() as milvus:
        for name in milvus.list_collections():
            milvus.drop_collection(name)


def require(program, name):
    """CI has every program, so there a missing one is a failure and not a reason to skip."""
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")


@pytest.fixture(scope="session")
def stack(tmp_path_factory):
    """An embedded installation that all tests share: use a KB of your own, and leave it well."""
    # Some tests hang a backend, and sit this limit out.
    settings = QUICK | {"router__retriever_timeout": 6}
    with Stack(tmp_path_factory.mktemp("stack"), **settings) as stack:
        yield stack


@pytest.fixture(scope="session")
def s3():
    require(S3.program, "SeaweedFS (weed)")
    with S3() as s3:
        yield s3


@pytest.fixture(scope="session")
def cluster(tmp_path_factory, s3):
    """The same on S3, PostgreSQL and Redis, which are its `s3`, `postgres` and `redis`."""
    require(Postgres.program, "PostgreSQL")
    require(Redis.program, "Redis")
    with Postgres() as postgres, Redis() as redis:
        urls = {"postgres__dsn": postgres.url, "celery__broker_url": redis.url, **s3.settings()}
        with Stack(tmp_path_factory.mktemp("cluster"), **urls, **QUICK) as cluster:
            cluster.s3, cluster.postgres, cluster.redis = s3, postgres, redis
            yield cluster


@pytest.fixture(params=["stack", "cluster"])
def each_stack(request):
    return request.getfixturevalue(request.param)
