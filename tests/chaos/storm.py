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


def weather(stack, documents, *, faults, seed, only=None, patience=PATIENCE, log=lambda line: None):
    rng = random.Random(seed)
    storm = Storm(stack.create_kb(), planned=faults)
    with Uploader(stack, storm.kb, documents) as uploader, Faults(stack, rng) as dealer:
        deck = shuffled_deck({only: 1} if only else dealer.deck_weights, faults, rng)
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
    _settle(stack, storm.kb, patience)
    letters = _open_letters(stack, storm.kb)
    storm.dead_letters.update(letters.values())
    # Bad luck can kill one job's worker four times. That is a fair end, and a replay must mend it.
    if unlucky := [job_id for job_id, cause in letters.items() if cause == "worker_died"]:
        stack.wait_until_ready()
        stack.call("POST", "/dead_letters/replay", json={"job_ids": unlucky})
        _settle(stack, storm.kb, patience)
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
                uploader.release(1)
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


def _settle(stack, kb, patience):
    """Wait until every job has ended and Milvus is full, or until none ends any more."""
    ended, deadline = -1, None
    while not _is_settled(stack):
        if (count := _ended(stack, kb)) > ended:
            ended, deadline = count, time.monotonic() + patience
        if time.monotonic() > deadline:
            return
        time.sleep(1)


def _is_settled(stack):
    unfinished = "SELECT count(*) FROM task_audit WHERE finished_at IS NULL"
    return (
        not stack.database.value(unfinished)
        and stack.is_ready()
        and stack.manage("verify").returncode == 0
    )


def _open_letters(stack, kb):
    return dict(
        stack.database.rows(
            "SELECT job_id, cause FROM dead_letter JOIN task_audit USING (job_id)"
            f" WHERE outcome = 'open' AND kb_name = '{kb}'"
        )
    )
