"""A client that sends each document until it is accepted, as fast as it is allowed to."""

import time
from concurrent.futures import ThreadPoolExecutor, wait
from threading import Event

import httpx

from tests.chaos import corpus

PATIENCE = 300
# Any other status would tell a real client not to try again.
OUTAGES = (502, 503)


class Uploader:
    def __init__(self, stack, kb, documents):
        self.stack, self.kb = stack, kb
        self.held_back = list(documents)
        self._sent = {}
        self._fillers, self._fillers_kb = [], stack.create_kb()
        self._thread = ThreadPoolExecutor(1)
        self._closed = Event()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._closed.set()
        self._thread.shutdown(cancel_futures=True)

    def release(self, count):
        for document in self.held_back[:count]:
            self._sent[document.name] = self._thread.submit(self._send, document, self.kb)
        del self.held_back[:count]

    def release_up_to(self, total):
        self.release(max(0, total - len(self._sent)))

    def make_work(self):
        if self.held_back:
            self.release(1)
        else:
            filler = corpus.filler(len(self._fillers))
            self._fillers.append(self._thread.submit(self._send, filler, self._fillers_kb))

    @property
    def is_idle(self):
        return all(upload.done() for upload in (*self._sent.values(), *self._fillers))

    def finish(self):
        """Send the rest, and give each document's job id by its name."""
        self.release(len(self.held_back))
        wait(self._fillers)
        return {name: upload.result()["job_id"] for name, upload in self._sent.items()}

    def _send(self, document, kb):
        deadline = time.monotonic() + PATIENCE
        while True:
            try:
                return self.stack.upload(document.name, document.content, kb=kb)
            except httpx.HTTPError as error:
                final = isinstance(error, httpx.HTTPStatusError) and (
                    error.response.status_code not in OUTAGES
                )
                if final or self._closed.wait(0.2) or time.monotonic() > deadline:
                    raise
