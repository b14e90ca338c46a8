import threading
from concurrent.futures import ThreadPoolExecutor

from tests.ingest.pipeline.test_model_change import OTHER_MODEL
from tests.samples import make_pdf
from tests.support import harm
from tests.support.waiting import eventually


def test_a_client_that_searches_throughout_a_killed_change_of_model_notices_nothing(stack):
    kb = stack.create_kb()
    pages = [f"The harbour has {n} cranes, which all work by day and by night." for n in range(100)]
    stack.ingest("book.pdf", make_pdf(pages), kb=kb)
    done = threading.Event()

    def keep_searching():
        hits = []
        while not done.wait(0.1):
            hits.append(len(stack.search("harbour cranes", kb_name=kb)["sources"]["text"]))
        return hits

    with ThreadPoolExecutor(1) as client:
        searches = client.submit(keep_searching)
        try:
            workers = eventually(stack.service("knowhere_queue").children)
            change = {"text_model": OTHER_MODEL}
            job_id = stack.call("POST", f"/knowledge_bases/{kb}/rebuild", json=change)["job_id"]
            # Read from SQL, since the job could end while a reply is on its way.
            progress = f"SELECT current FROM task_audit WHERE job_id = '{job_id}'"
            eventually(lambda: stack.database.value(progress), seconds=300, every=0.01)
            harm.kill(*workers)
            assert stack.call("GET", f"/knowledge_bases/{kb}")["text_model"] != OTHER_MODEL
            late = stack.upload("late.txt", "A winch stands on the quay.", kb=kb)
            endings = [stack.wait_for(id_)["status"] for id_ in (job_id, late["job_id"])]
        finally:
            done.set()

    assert (endings, set(searches.result())) == (["success", "success"], {5})
    assert stack.call("GET", f"/knowledge_bases/{kb}")["text_model"] == OTHER_MODEL
    best = stack.search_in_full("winch", kb_name=kb)["sources"]["text"][0]
    assert (best["file_name"], "dense" in best["scores"]) == ("late.txt", True)
    stack.call("DELETE", f"/knowledge_bases/{kb}")
