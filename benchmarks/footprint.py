"""Measures a second start, the service at rest, a large upload and, given a folder, its ingest.

python -m benchmarks.footprint [FOLDER]

Memory is the proportional set size (PSS) of all processes together, which needs Linux.
"""

import sys
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from benchmarks.installation import installation

REST_SECONDS = 30
UPLOAD_BYTES = 500 * 10**6


def total(stack, measure):
    found = 0
    for process in stack.processes():
        with suppress(psutil.NoSuchProcess):
            found += measure(process)
    return found


def pss(stack):
    return total(stack, lambda process: process.memory_full_info().pss)


def cpu_seconds(stack):
    """Each process's own, and that of its children that have ended."""
    return total(stack, lambda process: sum(process.cpu_times()[:4]))


@contextmanager
def sampled(measure, every):
    samples, done = [measure()], threading.Event()

    def sample():
        while not done.wait(every):
            samples.append(measure())

    thread = threading.Thread(target=sample)
    thread.start()
    try:
        yield samples
    finally:
        done.set()
        thread.join()


def second_start(stack):
    stack.stop()
    started = time.perf_counter()
    stack.start()
    print(f"Second start: {time.perf_counter() - started:.1f} s, {cpu_seconds(stack):.1f} s of CPU")


def at_rest(stack):
    time.sleep(5)
    before = cpu_seconds(stack)
    time.sleep(REST_SECONDS)
    share = (cpu_seconds(stack) - before) / REST_SECONDS
    print(f"At rest: {share:.1%} of a core, {pss(stack) / 1e9:.2f} GB")


def ingest(stack, folder):
    started = time.perf_counter()
    with sampled(lambda: pss(stack), every=3) as memory:
        receipts = [stack.upload(path.name, path.read_bytes()) for path in sorted(folder.iterdir())]
        while stack.call("GET", "/knowledge_bases/default")["active_ingestions"]:
            time.sleep(1)
    good = sum(stack.job(receipt["job_id"])["status"] == "success" for receipt in receipts)
    seconds = time.perf_counter() - started
    print(f"Ingest: {good} of {len(receipts)} files, {seconds:.0f} s, {max(memory) / 1e9:.2f} GB")


def large_upload(stack):
    web = stack.service("serve_web")
    with tempfile.TemporaryFile() as file:
        file.truncate(UPLOAD_BYTES)
        started = time.perf_counter()
        with sampled(lambda: web.memory_info().rss, every=0.02) as memory:
            stack.upload("large.bin", file)
    seconds, growth = time.perf_counter() - started, (max(memory) - memory[0]) / 1e6
    print(f"500 MB upload: {seconds:.1f} s, and the web process grew by {growth:.0f} MB")


if __name__ == "__main__":
    with installation() as running:
        second_start(running)
        at_rest(running)
        large_upload(running)
        for argument in sys.argv[1:]:
            ingest(running, Path(argument))
