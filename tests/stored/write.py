"""Keeps what this release writes, so that every later one must open it.

    python -m tests.stored.write

Run it for each release, and never change the folder of an earlier one.
"""

import json
import socket
import sqlite3
import sys
import tarfile
import tempfile
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

from tests.pictures import disc, illustrated_docx
from tests.samples import make_pdf
from tests.support.stack import ROOT, Stack
from tests.support.waiting import eventually

KB = "harbour"
LABELS = {"tags": ["Port"], "metadata": '{"year": 2026}', "external_id": "manuals/handbook"}
FERRY = [
    "The ferry leaves the north pier at noon on every day of the week but Sunday.",
    "Dogs travel free on the ferry, as long as they are kept on a lead on deck.",
]
KEPT = ("eagle.sqlite3", "files", "milvus", "secret_key")


def documents():
    return {
        "handbook.md": "# Harbour\n\n## Cranes\nNine cranes unload the ships by day and by night.",
        "ferry.pdf": make_pdf(FERRY),
        "dues.txt": "港口费用按船舶吨位收取。",
        "berths.csv": "Berth,Depth\nNorth,12\nSouth,9\n",
        "history.docx": illustrated_docx(disc("blue")),
        "buoy.png": disc("red"),
        "torn.pdf": make_pdf(["This page is lost."])[:200],
    }


def fill(stack):
    """Give what the test is to find."""
    stack.call("POST", "/knowledge_bases", json={"kb_name": KB, "display_name": "Harbour"})
    for name, content in documents().items():
        stack.upload(name, content, kb=KB, **(LABELS if name == "handbook.md" else {}))
    unfinished = "SELECT count(*) FROM task_audit WHERE finished_at IS NULL"
    eventually(lambda: not stack.database.value(unfinished), seconds=600)
    key = stack.call("POST", "/keys", json={"name": "stored", "kb_names": [KB]})["key"]
    stack.http.headers["Authorization"] = f"Bearer {key}"
    question = {"query": "When does the ferry leave?", "kb_name": KB, "mode": "text"}
    answer = stack.call("POST", "/query", json=question)
    fields = ("document_id", "status", "sha256", "chunk_count", "tags", "metadata")
    return {
        "key": key,
        "session_id": answer["session_id"],
        "answer": answer["answer"],
        "documents": {
            document["name"]: {field: document[field] for field in fields}
            for document in stack.call("GET", "/documents")["items"]
        },
    }


def scrub(database, places):
    """Logs and tracebacks tell of the machine."""
    with closing(sqlite3.connect(database, isolation_level=None)) as connection:
        columns = connection.execute(
            "SELECT t.name, c.name FROM sqlite_schema t, pragma_table_info(t.name) c"
            " WHERE t.type = 'table' AND (c.type = 'TEXT' OR c.type LIKE 'varchar%')"
        ).fetchall()
        for table, column in columns:
            for place, stand_in in places.items():
                statement = f'UPDATE "{table}" SET "{column}" = replace("{column}", ?, ?)'
                connection.execute(statement, [place, stand_in])
        connection.execute("VACUUM")


def pack(folder, path, places):
    def anonymous(member):
        content = (folder / member.name).read_bytes() if member.isfile() else b""
        assert not any(place.encode() in content for place in places), member.name
        return member.replace(uid=0, gid=0, uname="", gname="", deep=False)

    with tarfile.open(path, "w:gz") as tar:
        for name in KEPT:
            tar.add(folder / name, name, filter=anonymous)


def main():
    release = Path(__file__).with_name(version("eagle-rag"))
    release.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        with Stack(folder) as stack:
            facts = fill(stack)
        paths = (folder, sys.prefix, sys.base_prefix, Path(sys.prefix).resolve(), ROOT)
        places = dict.fromkeys(map(str, paths), "/eagle") | {f"{socket.gethostname()}:": "host:"}
        scrub(stack.data_dir / "eagle.sqlite3", places)
        pack(stack.data_dir, release / "data.tar.gz", places)
        stack.manage("export_kb", KB, release / "export.tar").check_returncode()
        stack.manage("backup", release / "backup.tar").check_returncode()
    (release / "facts.json").write_text(json.dumps(facts, indent=2, ensure_ascii=False) + "\n")


if __name__ == "__main__":
    main()
