"""This process's one connection to Milvus, opened on first use and again after a failure."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from django.conf import settings

from retrieval import local_ports
from retrieval.errors import Component, Unavailable

if TYPE_CHECKING:
    from pymilvus import MilvusClient

CONNECT_TIMEOUT = 2

_clients: dict[str, "MilvusClient"] = {}


def is_embedded() -> bool:
    return not settings.EAGLE.milvus.host


@contextmanager
def connected() -> Iterator["MilvusClient"]:
    """Give a client, and turn its failures into `Unavailable`."""
    import grpc
    from pymilvus import MilvusException

    uri = _uri()
    try:
        yield _clients.get(uri) or _connect(uri)
    except (MilvusException, grpc.RpcError) as error:
        timed_out = (
            isinstance(error, grpc.RpcError) and error.code() == grpc.StatusCode.DEADLINE_EXCEEDED
        )
        # A client that has seen its server die may never reconnect, so it is replaced.
        # One that only found it slow is kept: other threads are using it.
        if not timed_out and (client := _clients.pop(uri, None)):
            client.close()
        detail = error.details() if isinstance(error, grpc.RpcError) else error.message
        raise Unavailable(Component.MILVUS, str(detail).partition("\n")[0][:200]) from error


def ping(timeout: float) -> list[str]:
    with connected() as client:
        return list(client.list_collections(timeout=timeout))


def _uri() -> str:
    config = settings.EAGLE.milvus
    if is_embedded():
        return local_ports.url_of(Component.MILVUS)
    return f"{config.host if '://' in config.host else f'http://{config.host}'}:{config.port}"


def _connect(uri: str) -> "MilvusClient":
    from pymilvus import MilvusClient

    # On import it gives itself a handler, which logs a traceback for each error that it raises.
    logging.getLogger("pymilvus").setLevel(logging.CRITICAL)
    config = settings.EAGLE.milvus
    client = MilvusClient(
        uri,
        token=config.token.get_secret_value(),
        db_name=config.db_name,
        timeout=CONNECT_TIMEOUT,
        dedicated=True,
    )
    if (first := _clients.setdefault(uri, client)) is not client:
        client.close()
    return first
