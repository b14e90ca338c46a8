"""Where each kind of stage waits, and what runs it."""

from typing import NamedTuple

from ingest.models import Queue, Stage


class Handler(NamedTuple):
    queue: Queue
    # A dotted path, since the runners build on the engine and only workers need their imports.
    runner: str


HANDLERS: dict[str, Handler] = {
    Stage.Kind.ROUTE: Handler(Queue.ROUTER, "ingest.pipeline.routing.route"),
    Stage.Kind.PARSE: Handler(Queue.KNOWHERE, "ingest.pipeline.text.ingest_text"),
    Stage.Kind.REBUILD: Handler(Queue.KNOWHERE, "ingest.pipeline.rebuild.rebuild"),
    Stage.Kind.PURGE: Handler(Queue.OPS, "ingest.pipeline.purge.purge"),
    Stage.Kind.REPAIR: Handler(Queue.OPS, "ingest.pipeline.repair.repair"),
}
