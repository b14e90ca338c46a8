"""Turns text into vectors over the OpenAI embeddings protocol, on our server or another's."""

import base64
from collections.abc import Sequence
from email.utils import parsedate_to_datetime
from functools import cache
from typing import Any

import httpx
import numpy as np
from django.conf import settings
from django.utils import timezone
from numpy.typing import NDArray

from retrieval import local_ports
from retrieval.errors import Component, PermanentError, TransientError, Unavailable

Vectors = NDArray[np.float32]

FLOAT32 = np.dtype("<f4")
BATCH_TIMEOUT = 300


def embed_passages(texts: Sequence[str], *, model: str) -> Vectors:
    return _embed(texts, model, timeout=httpx.Timeout(BATCH_TIMEOUT, connect=5))


def embed_query(text: str, *, model: str, timeout: float) -> Vectors:
    [vector] = _embed([text], model, timeout=timeout, headers={"X-Priority": "query"})
    return np.asarray(vector)


def ping(timeout: float) -> list[dict[str, Any]]:
    """The models that our own server has loaded."""
    reply = _request("GET", f"{local_ports.url_of(Component.TEXT_MODEL)}/health", timeout=timeout)
    return list(reply["models"])


def _embed(texts: Sequence[str], model: str, **options: Any) -> Vectors:
    outside = settings.EAGLE.embedding.text.base_url
    url = outside.rstrip("/") or f"{local_ports.url_of(Component.TEXT_MODEL)}/v1"
    # Every server speaks "float"; ours also has the cheaper "base64".
    body = {"model": model, "input": texts, "encoding_format": "float" if outside else "base64"}
    reply = _request("POST", f"{url}/embeddings", json=body, **options)
    rows = [item["embedding"] for item in sorted(reply["data"], key=lambda item: item["index"])]
    if not outside:
        rows = [np.frombuffer(base64.b64decode(row), FLOAT32) for row in rows]
    vectors = np.array(rows, FLOAT32)
    if len(vectors) != len(texts) or not np.isfinite(vectors).all():
        raise TransientError("bad_embeddings", "The embedding service gave unusable vectors.")
    return vectors


def _request(method: str, url: str, **options: Any) -> Any:
    config = settings.EAGLE.embedding.text
    client = _client(outside=bool(config.base_url), key=config.api_key.get_secret_value())
    try:
        response = client.request(method, url, **options)
    except httpx.TransportError as error:
        detail = str(error) or type(error).__name__
        if not config.base_url:
            raise Unavailable(Component.TEXT_MODEL, detail) from error
        raise TransientError(
            "embedding_unreachable", f"The embedding service is unreachable: {detail}"
        ) from error
    if response.is_success:
        return response.json()
    message = f"The embedding service answered {response.status_code}: {response.text[:300]}"
    if response.is_server_error or response.status_code in (408, 409, 429):
        raise TransientError("embedding_failed", message, retry_after=_retry_after(response))
    raise PermanentError(
        "embedding_refused", f"{message} Check the embedding.text settings, then replay the job."
    )


def _retry_after(response: httpx.Response) -> float | None:
    value = response.headers.get("Retry-After", "")
    if value.isdecimal():
        return float(value)
    try:
        return max(0.0, (parsedate_to_datetime(value) - timezone.now()).total_seconds())
    except (TypeError, ValueError):
        return None


@cache
def _client(*, outside: bool, key: str) -> httpx.Client:
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    # A proxy named in the environment is for the outside world, never for loopback.
    return httpx.Client(headers=headers, trust_env=outside)
