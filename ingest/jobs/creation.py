"""New jobs and stages. Both are made inside their caller's transaction."""

from opentelemetry import propagate

from ingest.jobs import fairness, states, waking
from ingest.jobs.kinds import HANDLERS
from ingest.models import Pipeline, Stage, TaskAudit
from retrieval.models import Document, KnowledgeBase

FIRST_STAGE = {
    Pipeline.INGEST: Stage.Kind.ROUTE,
    Pipeline.REBUILD: Stage.Kind.REBUILD,
    Pipeline.DELETE: Stage.Kind.PURGE,
    Pipeline.REPAIR: Stage.Kind.REPAIR,
}


def start_job(
    pipeline: Pipeline,
    *,
    subject: object,
    name: str,
    kb: KnowledgeBase | None = None,
    document: Document | None = None,
    message: str = "Accepted",
) -> TaskAudit:
    job = TaskAudit.objects.create(
        pipeline=pipeline,
        subject=str(subject),
        name=name,
        kb=kb,
        kb_name=kb.name if kb else "",
        document=document,
    )
    states.record(job, message)
    add_stage(job, FIRST_STAGE[pipeline])
    return job


def add_stage(job: TaskAudit, kind: Stage.Kind) -> None:
    queue, lane = HANDLERS[kind].queue, job.kb_name
    rank = fairness.rank_on_arrival(queue, lane)
    stage = Stage(job=job, kind=kind, queue=queue, lane=lane, rank=rank)
    propagate.inject(stage.trace_context)
    stage.save()
    waking.wake_after_commit(queue)
