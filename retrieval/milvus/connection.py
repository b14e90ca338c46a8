"""This process's one connection to Milvus, opened on first use and again after a failure."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from django.conf import settings

from retrieval import local_ports
from retrieval.errors import Component, TransientError, Unavailable

if TYPE_CHECKING:
    from pymilvus import MilvusClient

CONNECT_TIMEOUT = 2
# Milvus is there, so waiting would not help. Its own codes are: too many collections, no such
# database, a bad parameter (three), not authenticated, not permitted.
REFUSALS = {"PERMISSION_DENIED", "UNAUTHENTICATED", 102, 800, 1100, 1101, 1102, 1400, 1401}
# It is there but busy: short of memory or disk, over a limit, loading, lagging.
PASSING = {"DEADLINE_EXCEEDED", 3, 4, 7, 8, 9, 11, 12, 103, 106, 503}
# Otherwise a new client inherits its predecessor's back-off, of up to two minutes.
GRPC_OPTIONS = {"grpc.use_local_subchannel_pool": 1}
LITE_GRPC_OPTIONS = {
    # A proxy named in the environment is for the outside world, never for loopback.
    "grpc.enable_http_proxy": 0,
    # Milvus Lite hangs up on a client that pings as often as pymilvus does.
    "grpc.keepalive_time_ms": 3_600_000,
    "grpc.keepalive_permit_without_calls": 0,
}

_clients: dict[str, "MilvusClient"] = {}
_connecting = threading.Lock()


def is_embedded() -> bool:
    return not settings.EAGLE.milvus.host


@contextmanager
def connected() -> Iterator["MilvusClient"]:
    """Give a client, and tell its outages from its refusals."""
    import grpc
    from pymilvus.exceptions import DataNotMatchException, MilvusException, ParamError

    uri = _uri()
    client: Any = None
    try:
        yield (client := _clients.get(uri) or _connect(uri))
    except (MilvusException, grpc.RpcError) as error:
        # While connecting, pymilvus words a wrong token as it does an outage.
        is_wrapped = client is None and isinstance(error.__cause__, grpc.RpcError)
        failure: Any = error.__cause__ if is_wrapped else error
        if isinstance(failure, grpc.RpcError):
            code, text = failure.code().name, failure.details()
        else:
            code, text = failure.code, failure.message
        detail = str(text).partition("\n")[0][:200]
        if code in REFUSALS or isinstance(error, DataNotMatchException | ParamError):
            raise TransientError("milvus_refused", f"Milvus refused a request: {detail}") from error
        # A client that has seen its server die may never reconnect, so it is replaced.
        # One that only found it busy is kept: other threads are using it.
        if code not in PASSING and _clients.get(uri) is client and client is not None:
            _clients.pop(uri, None)
            client.close()
        raise Unavailable(Component.MILVUS, detail) from error


def ping(timeout: float) -> list[str]:
    with connected() as client:
        return list(client.list_collections(timeout=timeout))


def _uri() -> str:
    config = settings.EAGLE.milvus
    if is_embedded():
        return local_ports.url_of(Component.MILVUS)
    return f"{config.host if '://' in config.host else f'http://{config.host}'}:{config.port}"


def _connect(uri: str) -> "MilvusClient":
    # pymilvus connects under a lock of its own, for which threads would queue without a limit.
    if not _connecting.acquire(timeout=CONNECT_TIMEOUT):
        raise Unavailable(Component.MILVUS, "it does not accept a connection")
    try:
        return _clients.get(uri) or _clients.setdefault(uri, _new_client(uri))
    finally:
        _connecting.release()


def _new_client(uri: str) -> "MilvusClient":
    from pymilvus import MilvusClient

    # On import it gives itself a handler, which logs a traceback for each error that it raises.
    logging.getLogger("pymilvus").setLevel(logging.CRITICAL)
    config = settings.EAGLE.milvus
    return MilvusClient(
        uri,
        token=config.token.get_secret_value(),
        db_name=config.db_name,
        timeout=CONNECT_TIMEOUT,
        dedicated=True,
        grpc_options=GRPC_OPTIONS | (LITE_GRPC_OPTIONS if is_embedded() else {}),
    )
