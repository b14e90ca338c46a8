"""Any interleaving of workers, time and operators keeps the engine's promises."""

from collections import Counter
from contextlib import suppress

import pytest
from django.db import transaction
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from ingest.jobs import reconciler, states
from ingest.jobs.execution import execute
from ingest.jobs.leases import LeaseLost, Outcome
from ingest.models import Notification, Pipeline, Queue, Stage, Status, TaskAudit
from ingest.services import dead_letters, documents, jobs
from retrieval.errors import (
    Component,
    Conflict,
    NotFound,
    PermanentError,
    TransientError,
    Unavailable,
)
from retrieval.models import Document
from tests.ingest.jobs.acts import claim, fail, reloaded

ERRORS = [
    PermanentError("bad", "bad"),
    TransientError("busy", "busy"),
    Unavailable(Component.FILES),
]
LEASE_SECONDS = 15
picks = st.integers(0, 99)


class Engine(RuleBasedStateMachine):
    def __init__(self, submit, wait):
        super().__init__()
        self.submit, self.wait = submit, wait
        self.savepoint = transaction.savepoint()
        self.jobs, self.leases = [], []
        # The model: which leases must still be able to write.
        self.valid = set()

    @initialize()
    def first_upload(self):
        self.upload("a")

    @rule(content=st.sampled_from("abc"))
    def upload(self, content):
        if (job := self.submit("file.txt", content)) not in self.jobs:
            self.jobs.append(job)

    @rule()
    def claim(self):
        if lease := claim(Queue.KNOWHERE) or claim(Queue.ROUTER):
            assert lease.job not in [held.job for held in self.valid]
            self.leases.append(lease)
            self.valid.add(lease)

    @precondition(lambda self: self.leases)
    @rule(pick=picks, act=st.sampled_from(["finish", "progress", "hand_back", *ERRORS]))
    def use_a_lease(self, pick, act):
        lease = self.leases[-1 - pick % min(len(self.leases), 3)]
        if lease not in self.valid:
            with pytest.raises(LeaseLost):
                self.act(lease, act)
            return
        self.act(lease, act)
        if act != "progress":
            self.valid.remove(lease)

    def act(self, lease, act):
        if act == "finish" and lease.stage.kind == Stage.Kind.ROUTE:
            lease.finish(Outcome("routed", [Stage.Kind.PARSE]))
        elif act == "finish":
            lease.enter(Status.INDEXING, "indexing")
            lease.finish(Outcome("done"))
        elif act == "progress":
            with lease.fenced():
                lease.save_progress()
        elif act == "hand_back":
            lease.hand_back()
        else:
            fail(lease, act)

    @rule(seconds=st.sampled_from([0, LEASE_SECONDS + 1, 500]))
    def let_time_pass(self, seconds):
        self.wait(seconds)
        reconciler.reconcile()
        if seconds > LEASE_SECONDS:
            self.valid.clear()

    @rule(
        pick=picks,
        action=st.sampled_from(
            [jobs.cancel, jobs.retry, jobs.dismiss, dead_letters.replay, dead_letters.discard]
        ),
    )
    def operate(self, pick, action):
        job = self.jobs[pick % len(self.jobs)]
        with suppress(Conflict, NotFound):
            action(job_id=job.pk)
            if action is jobs.cancel:
                assert reloaded(job).cancelled
                self.valid -= {lease for lease in self.valid if lease.job == job}

    @rule(pick=picks)
    def delete(self, pick):
        document_id = self.jobs[pick % len(self.jobs)].document_id
        documents.delete_document(document_id=document_id)
        self.valid -= {lease for lease in self.valid if lease.job.document_id == document_id}

    @rule()
    def purge(self):
        if lease := claim(Queue.OPS):
            execute(lease)

    @invariant()
    def each_job_is_consistent(self):
        notified = Counter(Notification.objects.values_list("job_id", flat=True))
        ingests = TaskAudit.objects.filter(pipeline=Pipeline.INGEST)
        for job in ingests.prefetch_related("events", "stages", "dead_letters"):
            working = [stage for stage in job.stages.all() if stage.state in Stage.UNFINISHED]
            assert len(working) == (0 if job.is_finished else 1)
            letters = list(job.dead_letters.all())
            is_dead = job.status == Status.FAILED and not job.cancelled
            assert letters or not is_dead
            assert is_dead or all(letter.outcome != "open" for letter in letters)
            assert job.attempts <= 4

            story = [event.status for event in job.events.all()]
            steps = [
                (a, b) for a, b in zip([Status.PENDING, *story], story, strict=False) if a != b
            ]
            assert all(b in states.ALLOWED[a] for a, b in steps)
            assert notified[job.pk] == sum(b in (Status.SUCCESS, Status.FAILED) for _, b in steps)

    @invariant()
    def each_document_is_attended_or_has_ended(self):
        for document in Document.objects.all():
            ingesting = document.jobs.unfinished().filter(pipeline=Pipeline.INGEST).exists()
            unfinished = document.status in ("pending", "indexing")
            assert ingesting == (unfinished and not document.deleted_at)

    def teardown(self):
        """However it was left, healthy workers bring everything to an end."""
        try:
            self.let_time_pass(500)
            while lease := claim(Queue.ROUTER) or claim(Queue.KNOWHERE):
                self.act(lease, "finish")
            while lease := claim(Queue.OPS):
                execute(lease)
            assert not TaskAudit.objects.unfinished().exists()
            assert not Document.objects.exclude(deleted_at=None).exists()
        finally:
            transaction.savepoint_rollback(self.savepoint)


def test_no_interleaving_loses_strands_or_repeats_a_job(submit, wait, config):
    config.celery.outage_limit_seconds = 10**9
    run_state_machine_as_test(
        lambda: Engine(submit, wait), settings=settings(max_examples=30, stateful_step_count=40)
    )
