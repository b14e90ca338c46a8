from tests.chaos import corpus
from tests.chaos.contents import read_contents
from tests.chaos.storm import weather
from tests.chaos.verdict import judge
from tests.support.waiting import eventually

DOCUMENTS = corpus.generate(40, seed=1)
FAULTS = [
    *("kill_busy_worker", "kill_any_worker", "kill_service", "wipe_milvus"),
    *("freeze_busy_worker", "freeze_any_process", "drop_messages", "duplicate_messages"),
]


def calm_contents(stack):
    kb = weather(stack, DOCUMENTS, faults=0, seed=0).kb
    contents = read_contents(stack, kb)
    # Its vectors go with it, so that the storm has to compute its own.
    stack.call("DELETE", f"/knowledge_bases/{kb}")
    eventually(lambda: not stack.database.rows(f"SELECT 1 FROM knowledge_base WHERE name = '{kb}'"))
    return contents


def test_every_upload_ends_searchable_once_or_as_a_dead_letter_whatever_dies(each_stack):
    calm = calm_contents(each_stack)
    # Either ends in SIGKILL for every process, and in a new start.
    kinds = [*FAULTS, "kill_everything" if each_stack.postgres else "kill_supervisor"]

    storm = weather(each_stack, DOCUMENTS, faults=len(kinds), seed=1, only=kinds)

    findings = judge(each_stack, storm, DOCUMENTS, calm)
    assert {title: problems for title, problems in findings.items() if problems} == {}
    assert calm.chunks.total() == calm.milvus_rows.total() > len(DOCUMENTS)
