"""Uploads over HTTP. Progress is read from the database, where asking costs the service least."""

import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import cycle

import psutil

from benchmarks.footprint import pss, sampled
from benchmarks.speed.searching import timed_search
from tests.support.waiting import eventually

UPLOADERS = 4
SMALL_FILES = 20
SECONDS_OF_SEARCHING = 20
UNFINISHED = "finished_at IS NULL"
UPLOADS = "pipeline = 'router'"


@dataclass(frozen=True)
class Ingest:
    by_keyword: float
    success: float
    with_figures: float
    peak_bytes: int


def whole_folder(stack, folder, *, weigh):
    """To `weigh` the processes takes processor time from them."""

    def seconds_until_no_job(condition):
        eventually(lambda: not count_jobs(stack, condition), seconds=24 * 3600)
        return time.perf_counter() - started

    with sampled(lambda: pss(stack) if weigh else 0, every=2) as memory:
        started = time.perf_counter()
        with ThreadPoolExecutor(UPLOADERS) as uploaders:
            list(uploaders.map(lambda p: stack.upload(p.name, p.read_bytes()), folder.iterdir()))
        # A job learns its total when all of its chunks and their keywords are stored.
        by_keyword = seconds_until_no_job(f"{UPLOADS} AND {UNFINISHED} AND total IS NULL")
        success = seconds_until_no_job(f"{UPLOADS} AND {UNFINISHED}")
        with_figures = seconds_until_no_job(UNFINISHED)
    assert not count_jobs(stack, "status = 'failed'"), "Some files failed"
    return Ingest(by_keyword, success, with_figures, max(memory))


def count_jobs(stack, condition):
    return stack.database.value(f"SELECT count(*) FROM task_audit WHERE {condition}")


def busy_share_for_one_file(stack, path):
    """Of all cores, from upload to success. The name is embedded too, so no vector is reused."""
    psutil.cpu_percent()
    job_id = stack.upload(f"alone {path.name}", path.read_bytes(), kb=stack.create_kb())["job_id"]
    eventually(lambda: not count_jobs(stack, f"{UPLOADS} AND {UNFINISHED}"), seconds=24 * 3600)
    share = psutil.cpu_percent() / 100
    assert stack.job(job_id)["status"] == "success"
    eventually(lambda: not count_jobs(stack, UNFINISHED), seconds=3600)
    return share


def searches_during_ingest(stack, folder, questions):
    """From the first upload on, through parsing and into embedding. The rest is cancelled."""
    kb, searches = stack.create_kb(), []
    with ThreadPoolExecutor(UPLOADERS) as uploaders:
        for path in folder.iterdir():
            uploaders.submit(stack.upload, f"again {path.name}", path.read_bytes(), kb=kb)
        deadline = time.monotonic() + SECONDS_OF_SEARCHING
        for question in cycle(questions):
            searches.append(timed_search(stack, question))
            if time.monotonic() > deadline or not count_jobs(stack, UNFINISHED):
                break
    stack.call("DELETE", f"/knowledge_bases/{kb}")
    eventually(lambda: not count_jobs(stack, UNFINISHED), seconds=3600)
    return searches


def small_files(stack):
    """Seconds from each upload until its job has succeeded and a search has found it."""
    kb, seconds = stack.create_kb(), []
    for number in range(SMALL_FILES):
        text = f"Ferry {number} leaves the north quay at dawn, and is back before noon. " * 4
        started = time.perf_counter()
        receipt = stack.upload(f"ferry {number}.txt", text, kb=kb)
        eventually(lambda: not count_jobs(stack, UNFINISHED), every=0.01)
        hits = stack.search(f"When does ferry {number} leave?", kb_name=kb)["sources"]["text"]
        seconds.append(time.perf_counter() - started)
        assert any(
            h["document_id"] == receipt["document_id"] and "dense" in h["scores"] for h in hits
        )
    return seconds
