"""One round of timings, at one size, on a running installation."""

import statistics
import tempfile
import time
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from benchmarks.scaling import inputs
from tests.support.waiting import eventually

REPEATS = 5
LIBRARY_DOCUMENTS = 15


class Trial:
    def __init__(self, stack, factor):
        self.stack, self.factor = stack, factor
        self.folder = Path(tempfile.mkdtemp(dir=stack.folder))
        # Seconds, by what was timed and its usual size.
        self.seconds = {}

    @contextmanager
    def timing(self, what, size):
        """Until the last job that it set off has ended."""
        started = time.perf_counter()
        yield
        self.settle()
        self.seconds[what, size] = time.perf_counter() - started

    def time_request(self, what, size, request):
        """The median. `request` is given a new question each time, so that no cache answers."""
        times = []
        for number in range(REPEATS):
            question, started = (
                inputs.prose(6, f"{what} {self.factor} {number}"),
                time.perf_counter(),
            )
            request(question)
            times.append(time.perf_counter() - started)
        self.seconds[what, size] = statistics.median(times)

    def settle(self):
        database = self.stack.database
        unfinished = "SELECT count(*) FROM task_audit WHERE finished_at IS NULL"
        eventually(lambda: not database.value(unfinished), seconds=1800, every=0.025)
        failures = database.rows("SELECT name, error FROM task_audit WHERE status = 'failed'")
        assert not failures, failures

    def manage(self, *arguments, stack=None):
        result = (stack or self.stack).manage(*arguments)
        assert result.returncode == 0, result.stdout + result.stderr

    @cached_property
    def library(self):
        """A KB of many documents. They share a title and most passages, to spare the model."""
        kb, shared = self.stack.create_kb(), inputs.pages(20, "library")
        for number in range(LIBRARY_DOCUMENTS * self.factor):
            own = inputs.prose(10, f"{self.factor} {number}")
            text = inputs.markdown([*shared[number % 18 :][:3], own])
            self.stack.upload("report.md", text, kb=kb)
        self.settle()
        return kb

    def clear(self):
        for kb in self.stack.call("GET", "/knowledge_bases")["items"]:
            self.stack.call("DELETE", f"/knowledge_bases/{kb['kb_name']}")
        self.settle()
