"""Judges a storm: each finding is a list of what is wrong, and all must be empty."""

import random

import numpy as np

from tests.chaos.contents import read_contents

COUNTED = ("chunks", "pictures", "postings", "milvus_rows")
# A vector depends slightly on its batch. Those of two different chunks are much further apart.
SAME_VECTOR = 0.9995
SEARCHES = 40


def judge(stack, storm, documents, calm):
    contents = read_contents(stack, storm.kb)
    undealt = storm.planned - storm.dealt.total()
    return {
        "lost": [*_unaccounted(stack, storm, documents), *_short_of(contents, calm)],
        "stuck": storm.stuck,
        "duplicated": [*_repeated_endings(stack, storm.kb), *_short_of(calm, contents)],
        "documents unlike the calm run's": list(contents.documents - calm.documents),
        "vectors unlike the calm run's": _differing_vectors(contents, calm),
        "not found by a search": _unfindable(stack, storm.kb, documents),
        "reported by verify": storm.unverified,
        "faults that found no work": [f"{undealt} of {storm.planned}"] * bool(undealt),
    }


def _unaccounted(stack, storm, documents):
    """A readable file must have succeeded, and any other be a dead letter that says why."""
    statuses = dict(stack.database.rows("SELECT job_id, status FROM task_audit"))
    reasons = dict(
        stack.database.rows("SELECT job_id, error FROM dead_letter WHERE outcome = 'open'")
    )
    for document in documents:
        job_id = storm.accepted[document.name]
        status, reason = statuses.get(job_id), reasons.get(job_id)
        if (status, bool(reason)) != (("success", False) if document.marker else ("failed", True)):
            yield f"{document.name} is {status}, with dead letter {reason!r}"


def _short_of(contents, other):
    for kind in COUNTED:
        for item in (getattr(other, kind) - getattr(contents, kind)).elements():
            yield f"{kind}: {item}"


def _repeated_endings(stack, kb):
    """A job succeeds once, and says so once. Only one job does a document's work."""
    successes = stack.database.rows(
        "SELECT name,"
        " (SELECT count(*) FROM task_event e WHERE e.job_id = j.job_id AND e.status = 'success'),"
        " (SELECT count(*) FROM notification n"
        "  WHERE n.job_id = j.job_id AND type = 'ingest_complete')"
        f" FROM task_audit j WHERE kb_name = '{kb}' AND status = 'success'"
    )
    for name, events, notifications in successes:
        if (events, notifications) != (1, 1):
            yield f"{name} logged success {events} times and sent {notifications} notifications"
    for name, count in stack.database.rows(
        "SELECT name, count(*) FROM task_audit JOIN task_stage USING (job_id)"
        f" WHERE kb_name = '{kb}' AND kind = 'ingest_router' GROUP BY name HAVING count(*) > 1"
    ):
        yield f"{name} was ingested by {count} jobs"


def _differing_vectors(contents, calm):
    return [
        f"{store}: {place}"
        for store in ("sql_vectors", "milvus_vectors")
        for place, expected in getattr(calm, store).items()
        if _cosine(getattr(contents, store).get(place), expected) < SAME_VECTOR
    ]


def _cosine(found, expected):
    if found is None:
        return 0
    return found @ expected / (np.linalg.norm(found) * np.linalg.norm(expected))


def _unfindable(stack, kb, documents):
    readable = [document for document in documents if document.marker]
    missed = []
    for document in random.Random(0).sample(readable, min(SEARCHES, len(readable))):
        hits = stack.search(document.marker, kb_name=kb, top_k=100)["sources"]["text"]
        names = [hit["file_name"] for hit in hits if document.marker in hit["content"]]
        if names != [document.name]:
            missed.append(f"{document.marker} found {names}")
    return missed
