"""One run: documents go in, faults land on the work, and the stack is left to settle."""

import random
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field

import psutil

from tests.chaos.faults import Faults, shuffled_deck
from tests.chaos.uploader import Uploader
from tests.support import harm
from tests.support.database import UNREACHABLE

# With work waiting and no sign of life for this long, the work is stuck.
PATIENCE = 90
# Faults are spread over this share of the documents. The rest keep the last ones supplied.
STORMY_SHARE = 0.85
MOST_UPLOADED_AHEAD = 20


@dataclass
class Storm:
    kb: str
    planned: int
    # Only faults that landed while a live worker was running a stage.
    dealt: Counter = field(default_factory=Counter)
    accepted: dict = field(default_factory=dict)
    dead_letters: Counter = field(default_factory=Counter)
    # What was still wrong when the stack came to rest.
    stuck: list = field(default_factory=list)
    unverified: list = field(default_factory=list)


def weather(stack, documents, *, faults, seed, only=(), patience=PATIENCE, log=lambda line: None):
    rng = random.Random(seed)
    storm = Storm(stack.create_kb(), planned=faults)
    with Uploader(stack, storm.kb, documents) as uploader, Faults(stack, rng) as dealer:
        deck = shuffled_deck(dict.fromkeys(only, 1) if only else dealer.deck_weights, faults, rng)
        while deck:
            # Paced by progress, or every fault would land on the first few documents.
            due = int(STORMY_SHARE * len(documents) * (faults - len(deck) + 1) / faults)
            uploader.release_up_to(due + min(MOST_UPLOADED_AHEAD, len(documents) // 20))
            if not _await_endings(stack, storm.kb, due - _leeway(documents), patience):
                break
            time.sleep(rng.uniform(0, 0.1))
            if not (busy := _await_work(stack, uploader, patience)):
                break
            # A victim that has just died by another fault was not hit, so the card is kept.
            with suppress(psutil.NoSuchProcess):
                getattr(dealer, deck[-1])(busy)
                storm.dealt[kind := deck.pop()] += 1
                log(f"fault {storm.dealt.total()} of {faults}, near document {due}: {kind}")
        storm.accepted = uploader.finish()
    log("settling")
    _settle(stack, storm, patience)
    letters = _open_letters(stack, storm.kb)
    storm.dead_letters.update(letters.values())
    # Bad luck can kill one job's worker four times. That is a fair end, and a replay must mend it.
    if unlucky := [job_id for job_id, cause in letters.items() if cause == "worker_died"]:
        stack.wait_until_ready()
        stack.call("POST", "/dead_letters/replay", json={"job_ids": unlucky})
        _settle(stack, storm, patience)
    return storm


def _leeway(documents):
    """How many jobs may lag, so that the next fault need not wait for the last one's victim."""
    return min(10, len(documents) // 15)


def _await_endings(stack, kb, count, patience):
    """False if jobs stop ending before there are that many."""
    most, deadline = -1, time.monotonic() + patience
    while time.monotonic() < deadline:
        with suppress(*UNREACHABLE):
            if (ended := _ended(stack, kb)) >= count:
                return True
            if ended > most:
                most, deadline = ended, time.monotonic() + patience
        time.sleep(0.1)
    return False


def _ended(stack, kb):
    return stack.database.value(f"SELECT count(finished_at) FROM task_audit WHERE kb_name = '{kb}'")


def _await_work(stack, uploader, patience):
    """A live worker that holds a stage, or None if no more work is going to run."""
    deadline = time.monotonic() + patience
    next_upload = time.monotonic() + 1
    while time.monotonic() < deadline:
        with suppress(*UNREACHABLE, psutil.NoSuchProcess):
            if busy := _busy_worker(stack):
                return busy
            if time.monotonic() > next_upload and uploader.is_idle and not _waiting(stack):
                uploader.make_work()
                next_upload = time.monotonic() + 0.2
        time.sleep(0.02)
    return None


def _busy_worker(stack):
    # Routing is over in a moment, so faults are aimed at the stages that write.
    running = "SELECT worker FROM task_stage WHERE state = 'running' AND queue != 'router_queue'"
    for (worker,) in stack.database.rows(f"{running} ORDER BY random()"):
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(int(worker.rpartition(":")[2]))
            ours = stack.process.pid in (parent.pid for parent in process.parents())
            if ours and not harm.is_gone(process) and process.status() != psutil.STATUS_STOPPED:
                return process
    return None


def _waiting(stack):
    return stack.database.value(
        "SELECT count(*) FROM task_stage WHERE state IN ('queued', 'blocked')"
    )


def _settle(stack, storm, patience):
    """Wait until every job has ended and Milvus is full, or until none ends any more."""
    ended, deadline = -1, None
    while True:
        if (count := _ended(stack, storm.kb)) > ended:
            ended, deadline = count, time.monotonic() + patience
        is_late = time.monotonic() > deadline
        storm.stuck = _unfinished(stack)
        if is_late or (not storm.stuck and stack.is_ready()):
            storm.unverified = _complaints_of_verify(stack)
            if is_late or not storm.unverified:
                return
        time.sleep(0.5)


def _unfinished(stack):
    rows = stack.database.rows(
        "SELECT name, status, kind, state FROM task_audit j LEFT JOIN task_stage s"
        " ON s.job_id = j.job_id AND state NOT IN ('done', 'stopped')"
        " WHERE j.finished_at IS NULL OR state IS NOT NULL"
    )
    return [f"{name} is {status}; {kind} is {state}" for name, status, kind, state in rows]


def _complaints_of_verify(stack):
    verify = stack.manage("verify")
    return [verify.stdout + verify.stderr] if verify.returncode else []


def _open_letters(stack, kb):
    return dict(
        stack.database.rows(
            "SELECT job_id, cause FROM dead_letter JOIN task_audit USING (job_id)"
            f" WHERE outcome = 'open' AND kb_name = '{kb}'"
        )
    )
