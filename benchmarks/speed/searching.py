"""Searches over HTTP, timed at the client."""

import json
import random
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice

TOP_K = 10
QUESTIONS = 100
QUESTION_CHARACTERS = 80
CLIENTS = 16


def questions_for(folder, stack):
    """Those in a `queries.jsonl` beside the folder, or else the openings of some of its chunks."""
    if (path := folder.parent / "queries.jsonl").exists():
        lines = map(json.loads, path.read_text().splitlines())
        found = [line.get("q") or line["question"] for line in lines]
    else:
        rows = stack.database.rows(f"SELECT substr(content, 1, {QUESTION_CHARACTERS}) FROM chunk")
        found = sorted(opening for (opening,) in rows)
    random.Random(1).shuffle(found)
    return list(islice(cycle(found), QUESTIONS))


def timed_search(stack, question, kb="default"):
    started = time.perf_counter()
    reply = stack.search(question, kb_name=kb, top_k=TOP_K)
    seconds = time.perf_counter() - started
    # A search that left a part out would be quick for the wrong reason.
    assert reply["sources"]["text"], question
    assert not reply["degraded"], reply["degraded"]
    return seconds


def one_by_one(stack, questions, kb="default"):
    # Naming the mode waits for any model that has yet to load.
    if "visual" in stack.search(questions[0], kb_name=kb)["route"]["selected"]:
        stack.search(questions[0], kb_name=kb, mode="hybrid")
    return [timed_search(stack, question, kb) for question in questions]


def rate_with_many_clients(stack, questions):
    questions = questions * 4
    started = time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as clients:
        list(clients.map(lambda question: timed_search(stack, question), questions))
    return len(questions) / (time.perf_counter() - started)
