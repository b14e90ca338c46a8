import re
import secrets
import socket
from io import StringIO

import pytest
from django.contrib.auth.models import User
from django.core.management import CommandError, call_command

from ingest.models import Heartbeat
from retrieval.models import KnowledgeBase
from tests.support.stack import ROOT, Stack


def test_djangos_deployment_checks_pass_behind_an_https_proxy(tmp_path):
    # The key is as long as the manual's recipe for .env makes it.
    size = re.search(r"openssl rand -hex (\d+)", (ROOT / "docs/deployment.md").read_text())[1]
    key = secrets.token_hex(int(size))
    installation = Stack(tmp_path, app__behind_https_proxy=True, app__secret_key=key)

    result = installation.manage("check", "--deploy", "--fail-level=WARNING")

    assert (result.returncode, result.stderr) == (0, "")


def test_setup_shows_secrets_once_and_names_what_still_needs_one_folder(transactional_db, config):
    config.milvus.host = "milvus"
    first, second, warnings = StringIO(), StringIO(), StringIO()

    call_command("setup", stdout=first, stderr=warnings)
    call_command("setup", stdout=second, stderr=warnings)

    assert User.objects.get().check_password(first.getvalue().splitlines()[0].split()[-1])
    assert "shown once" not in second.getvalue()
    assert KnowledgeBase.objects.get().name == "default"
    assert "minio.endpoint" in warnings.getvalue()
    assert "milvus.host" not in warnings.getvalue()


def test_a_container_is_not_alive_because_another_is(db):
    Heartbeat.record(f"{socket.gethostname()}-2:7", "router_queue")
    Heartbeat.record(f"{socket.gethostname()}:7", "beat")

    call_command("alive", "beat")
    with pytest.raises(CommandError, match="no sign of life"):
        call_command("alive", "router_queue")
