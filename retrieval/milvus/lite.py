"""What the supervisor needs to look after Milvus Lite, the embedded Milvus."""

import shutil
from pathlib import Path

from django.conf import settings

LIST_COLLECTIONS = "/milvus.proto.milvus.MilvusService/ShowCollections"


def answers(port: int, timeout: float) -> bool:
    """Asks in bare gRPC, since importing pymilvus costs a process 70 MB."""
    import grpc

    with grpc.insecure_channel(f"127.0.0.1:{port}", [("grpc.enable_http_proxy", False)]) as channel:
        try:
            channel.unary_unary(LIST_COLLECTIONS)(b"", timeout=timeout)
        except grpc.RpcError:
            return False
    return True


def folder() -> Path:
    return settings.DATA_DIR / "milvus"


def remove_half_made_collections() -> None:
    """Killed while creating one, it can afterwards neither open, drop nor create it again.

    Call this only while it is not running.
    """
    for collection in folder().glob("collections/*/"):
        if not (collection / "schema.json").exists():
            shutil.rmtree(collection, ignore_errors=True)
