"""Where a Milvus server answers otherwise than Milvus Lite."""

from pymilvus.client.grpc_handler import GrpcHandler
from pymilvus.exceptions import DescribeCollectionException
from pymilvus.grpc_gen.common_pb2 import CollectionNotExists

from ingest.models import Status


def test_a_collection_is_made_though_its_absence_has_no_code(submit, work, monkeypatch):
    describe, refused = GrpcHandler.describe_collection, []

    def as_a_server_does(handler, name, *args, **kwargs):
        if handler.has_collection(name):
            return describe(handler, name, *args, **kwargs)
        refused.append(name)
        raise DescribeCollectionException(0, "can't find collection", CollectionNotExists)

    monkeypatch.setattr(GrpcHandler, "describe_collection", as_a_server_does)
    job = submit("ferry.txt", "The ferry leaves at nine.")
    work()

    job.refresh_from_db()
    assert (job.status, refused) == (Status.SUCCESS, ["eagle_text"])
