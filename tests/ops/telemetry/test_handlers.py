import json
import logging
import os
import threading
import uuid
from pathlib import Path

import psutil
import pytest
from django.db import connection

from ops.models import LogLine
from ops.telemetry import background
from ops.telemetry.entries import MAX_MESSAGE_LENGTH
from ops.telemetry.files import JsonLinesFile, TextFile
from ops.telemetry.log_table import LogTable
from retrieval import telemetry


def logger_with(handler):
    logger = logging.getLogger(f"handlers.{uuid.uuid4().hex}")
    logger.handlers, logger.propagate = [handler], False
    logger.setLevel(logging.INFO)
    return logger


@pytest.fixture
def table(transactional_db):
    handler = LogTable()
    yield handler
    handler.flush()


def stored(table):
    table.flush()
    return list(LogLine.objects.order_by("id").values_list("message", flat=True))


class Gated(background.BackgroundHandler):
    def __init__(self):
        super().__init__()
        self.gate, self.messages = threading.Event(), []

    def write(self, entries):
        self.gate.wait()
        self.messages += [entry.message for entry in entries]

    def close_output(self):
        self.gate.wait()


def test_a_line_carries_its_context_unless_the_call_names_another(table):
    with telemetry.bound(request_id="r1", job_id="outer", queue="router_queue"):
        logger_with(table).warning("Hello %s", "you", extra={"job_id": "named"})

    assert stored(table) == ["Hello you"]
    assert LogLine.objects.values_list("level", "request_id", "job_id", "queue").get() == (
        (logging.WARNING, "r1", "named", "router_queue")
    )


def test_credentials_are_masked_in_messages_and_tracebacks(table):
    url = "postgresql://eagle:hunter2@db/eagle"
    try:
        raise ConnectionError(url)
    except ConnectionError:
        logger_with(table).exception("Cannot reach %s", url)

    [message] = stored(table)
    assert "hunter2" not in message
    assert message.endswith("ConnectionError: postgresql://eagle:***@db/eagle")


def test_unstorable_endless_and_malformed_messages_break_nothing(table, monkeypatch):
    monkeypatch.setattr(logging, "raiseExceptions", False)
    logger = logger_with(table)

    logger.info("nul \0, surrogate \ud800, 100% 中文")
    logger.info("%d", "not a number")
    logger.info("start" + "x" * 10**6 + "end")

    odd, long = stored(table)
    assert odd == "nul ?, surrogate ?, 100% 中文"
    assert (long[:5], long[-3:]) == ("start", "end")
    assert len(long) < MAX_MESSAGE_LENGTH + 10


def test_lines_wait_while_the_database_refuses_them(table, capsys):
    logger = logger_with(table)
    with connection.cursor() as cursor:
        cursor.execute("ALTER TABLE log_line RENAME TO away")
        logger.info("during")
        for _ in range(2 * background.FAILURES_WORTH_TELLING):
            table.flush()
        cursor.execute("ALTER TABLE away RENAME TO log_line")
    logger.info("after")

    assert stored(table) == ["during", "after"]
    assert capsys.readouterr().err.count("cannot be written") == 1


def test_a_stuck_output_holds_up_no_caller_and_what_was_dropped_is_counted():
    handler = Gated()
    logger = logger_with(handler)

    for number in range(background.CAPACITY + 500):
        logger.info(number)
    handler.gate.set()
    handler.flush()

    kept = [message for message in handler.messages if message.isdigit()]
    [notice] = set(handler.messages) - set(kept)
    assert len(kept) < background.CAPACITY + 500
    assert notice.startswith(f"{background.CAPACITY + 500 - len(kept):,} lines were dropped")


def test_a_forked_child_inherits_no_connection_and_no_line_and_can_log(table):
    logger = logger_with(table)
    logger.info("parent before")
    connection.close()
    database = str(connection.settings_dict["NAME"])

    def descriptors():
        return sum(file.path == database for file in psutil.Process().open_files())

    table.flush()
    others = descriptors()
    logger.info("parent at the fork")
    if not (pid := os.fork()):
        inherited = descriptors() - others
        logger.info("child")
        background.flush_all()
        os._exit(inherited)
    _, status = os.waitpid(pid, 0)
    logger.info("parent after")

    assert status == 0
    assert stored(table) == ["parent before", "parent at the fork", "child", "parent after"]


def test_processes_rotate_one_file_without_losing_or_mixing_lines(tmp_path):
    handler = TextFile(tmp_path / "operations.log", max_bytes=5000, backups=100)
    logger = logger_with(handler)

    children = []
    for child in range(4):
        if not (pid := os.fork()):
            for number in range(200):
                logger.info("%s-%s", child, number)
                if number % 10 == 9:
                    handler.flush()
            os._exit(0)
        children.append(pid)
    for pid in children:
        os.waitpid(pid, 0)

    files = list(tmp_path.glob("operations.log*"))
    lines = [line for file in files for line in file.read_text().splitlines()]
    assert len(files) > 5
    assert sorted(line.rpartition(" ")[2] for line in lines) == sorted(
        f"{child}-{number}" for child in range(4) for number in range(200)
    )


def test_a_message_cannot_forge_a_line_of_the_file(tmp_path):
    handler = TextFile(tmp_path / "log", max_bytes=5000, backups=1)

    logger_with(handler).info("a.txt\n2030-01-01 ERROR forged")
    handler.flush()

    assert (tmp_path / "log").read_text().splitlines()[1] == "  2030-01-01 ERROR forged"


def test_an_ai_event_is_one_line_of_json_with_its_request():
    [handler] = [it for it in telemetry.ai_logger.handlers if isinstance(it, JsonLinesFile)]

    with telemetry.bound(request_id="r2"):
        telemetry.ai_event("query", hits=2, degraded=["https://me:pw@host\nis down"], at=Path("a"))
    handler.flush()

    event = json.loads(handler.path.read_text().splitlines()[-1])
    assert event.pop("timestamp")
    assert event == {
        "event": "query",
        "request_id": "r2",
        "hits": 2,
        "degraded": ["https://me:***@host\nis down"],
        "at": "a",
    }
