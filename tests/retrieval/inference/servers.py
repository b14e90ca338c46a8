"""Run the real server in a process of its own."""

import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import httpx
import numpy as np

MODEL = "ibm-granite/granite-embedding-97m-multilingual-r2"
API_KEY = "test-key"


@dataclass
class Server:
    process: subprocess.Popen
    client: httpx.Client

    def post(self, texts, *, headers=None, **fields):
        body = {"model": MODEL, "input": texts, **fields}
        return self.client.post("/v1/embeddings", json=body, headers=headers)

    def embed(self, texts, **options):
        response = self.post(texts, **options).raise_for_status()
        return np.array([item["embedding"] for item in response.json()["data"]], dtype=np.float32)


@contextmanager
def running_server(model):
    with socket.create_server(("127.0.0.1", 0)) as placeholder:
        port = placeholder.getsockname()[1]
    program = (
        "from retrieval.inference.text_server import serve\n"
        f"serve(models=[{model!r}], host='127.0.0.1', port={port}, api_key={API_KEY!r},"
        " device='cpu')"
    )
    with (
        subprocess.Popen([sys.executable, "-c", program]) as process,
        httpx.Client(
            base_url=f"http://127.0.0.1:{port}",
            headers={"Authorization": f"Bearer {API_KEY}"},
            timeout=120,
            trust_env=False,
        ) as client,
    ):
        try:
            _wait_until_listening(process, client)
            yield Server(process, client)
        finally:
            process.kill()


def _wait_until_listening(process, client):
    while process.poll() is None:
        with suppress(httpx.ConnectError):
            client.get("/health").raise_for_status()
            return
        time.sleep(0.05)
    raise RuntimeError(f"The server ended with status {process.returncode}.")
