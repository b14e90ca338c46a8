import pytest
from django.contrib.auth.models import Group, User
from django.db import transaction
from django.test import Client

from ingest.jobs import failures, leases
from ingest.models import Heartbeat, Queue
from retrieval.errors import PermanentError


def log_in(name, *, group=None, **flags):
    user = User.objects.create_user(name, is_staff=True, **flags)
    user.groups.set(Group.objects.filter(name=group))
    client = Client()
    client.force_login(user)
    return client


@pytest.fixture
def viewer(db):
    return log_in("vera", group="Viewers")


@pytest.fixture
def operator(db):
    return log_in("otto", group="Operators")


@pytest.fixture
def superuser(db):
    return log_in("root", is_superuser=True)


@pytest.fixture
def outsider(db):
    return log_in("nobody")


@pytest.fixture
def heartbeats(db):
    for role in [*Queue.values, Heartbeat.BEAT]:
        Heartbeat.record(f"{role}:1", role)


@pytest.fixture
def failing(submit):
    """Upload a file whose first attempt ends in `error`, and give the job. Others must not wait."""

    def failing(name, error=None):
        job = submit(name, name)
        lease = leases.claim(Queue.ROUTER, worker="test")
        try:
            raise error or PermanentError("corrupt_file", "The file is damaged.")
        except Exception as raised:
            with transaction.atomic():
                failures.handle_error(lease.job, lease.stage, raised)
        job.refresh_from_db()
        return job

    return failing
