"""What is timed. Each size in a label is the usual one, which `trial.factor` multiplies."""

import base64
import json

import httpx
import psycopg

from benchmarks.scaling import inputs
from benchmarks.scaling.trial import LIBRARY_DOCUMENTS
from tests.support.stack import ROOT, Stack
from tests.support.website import Website

LIBRARY = f"{LIBRARY_DOCUMENTS} documents"


def formats(trial):
    kb = trial.stack.create_kb()
    for suffix, make in inputs.FORMATS.items():
        content = make(inputs.pages(trial.factor, suffix))
        with trial.timing(f"Ingest .{suffix}", "1 page"):
            trial.stack.upload(f"notes.{suffix}", content, kb=kb)


def ocr(trial):
    kb, texts = trial.stack.create_kb(), inputs.pages(trial.factor, "scan", words=100)
    content = inputs.scan(texts)
    with trial.timing("Ingest a scan", "1 page of 10 lines"):
        trial.stack.upload("scan.pdf", content, kb=kb)


def url(trial):
    kb = trial.stack.create_kb()
    with Website() as site:
        address = site.serve("/notes", inputs.html(inputs.pages(trial.factor, "web")))
        with trial.timing("Ingest a URL", "1 page"):
            trial.stack.call("POST", "/ingest", data={"url": address, "kb_name": kb})


def visual(trial):
    kb, size = trial.stack.create_kb(), "1 picture"
    drawings = [inputs.drawing(f"{trial.factor} {n}") for n in range(trial.factor)]
    with trial.timing("Ingest pictures", size):
        for drawing in drawings:
            trial.stack.upload("drawing.png", drawing, kb=kb)

    def by_words(question):
        reply = trial.stack.search(question, kb_name=kb, mode="visual")
        assert not reply["degraded"], reply

    def by_picture(question):
        picture = base64.b64encode(inputs.drawing(question)).decode()
        _call_tool(trial, "core_retrieve_visual", image_base64=picture, kb_name=kb)

    trial.time_request("Visual search by words", size, by_words)
    trial.time_request("Visual search by a picture, over MCP", size, by_picture)


def mcp(trial):
    kb = trial.library
    for tool in ("core_retrieve_text", "core_query"):
        trial.time_request(
            f"MCP `{tool}`", LIBRARY, lambda q, t=tool: _call_tool(trial, t, query=q, kb_name=kb)
        )


def _call_tool(trial, tool, /, **arguments):
    params = {"name": tool, "arguments": arguments}
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    accept = {"Accept": "application/json, text/event-stream"}
    reply = trial.stack.call("POST", "/mcp", json=message, headers=accept)
    answer = json.loads(reply["result"]["content"][0]["text"])
    assert "error" not in (answer[0] if isinstance(answer, list) else answer), answer


def start(trial):
    """Start-up has no size, so it is timed in the first round only."""
    if trial.factor == 1:
        for module in sorted(ROOT.glob("*/management/commands/[a-z]*.py"), key=lambda p: p.stem):
            with trial.timing(f"`{module.stem} --help`", ""):
                trial.manage(module.stem, "--help")


def commands(trial):
    for command in (["search", "object", "--kb", trial.library], ["health"], ["verify"]):
        with trial.timing(f"`{command[0]}`", LIBRARY):
            trial.manage(*command)


def admin(trial):
    stack, kb = trial.stack, trial.library
    [job] = stack.call("GET", "/tasks", params={"kb_name": kb, "limit": 1})["items"]
    pages = {
        "dashboard": "",
        "jobs": "jobs/",
        "a job": f"jobs/{job['job_id']}/",
        "knowledge bases": "knowledge-bases/",
        "a knowledge base": f"knowledge-bases/{kb}/",
        "documents": "documents/",
        "a document": f"documents/{job['document_id']}/",
        "notifications": "notifications/",
    }
    with httpx.Client(base_url=f"{stack.url}/admin/", trust_env=False, timeout=60) as browser:
        token = browser.get("login/").cookies["csrftoken"]
        form = {"username": "admin", "password": stack.password, "csrfmiddlewaretoken": token}
        browser.post("login/", data=form)
        for name, path in pages.items():
            trial.time_request(
                f"Console: {name}", LIBRARY, lambda _, p=path: browser.get(p).raise_for_status()
            )


def rebuild(trial):
    kb, size = trial.stack.create_kb(), "4 documents"
    for number, text in enumerate(inputs.pages(4 * trial.factor, "folder")):
        (trial.folder / f"note-{number}.txt").write_text(text)
    with trial.timing("`ingest`", size):
        trial.manage("ingest", *trial.folder.glob("*.txt"), "--kb", kb)
    with trial.timing("Rebuild", size):
        trial.stack.call("POST", f"/knowledge_bases/{kb}/rebuild")


def backup(trial):
    kb, path, settings = trial.library, trial.folder / "backup.tar", {}
    with trial.timing("`backup`", f"{LIBRARY}, and the above"):
        trial.manage("backup", path)
    if postgres := trial.stack.postgres:
        with psycopg.connect(postgres.url, autocommit=True) as server:
            server.execute(f"CREATE DATABASE {kb}")
        settings["postgres__dsn"] = f"{postgres.url.rpartition('/')[0]}/{kb}"
    with trial.timing("`restore`", f"{LIBRARY}, and the above"):
        trial.manage("restore", path, stack=Stack(trial.folder / "restored", **settings))


def export(trial):
    kb, path = trial.library, trial.folder / "export.tar"
    with trial.timing("`export_kb`", LIBRARY):
        trial.manage("export_kb", kb, path)
    with trial.timing("`import_kb`", LIBRARY):
        trial.manage("import_kb", path, "--as", f"{kb}_copy")


def delete(trial):
    stack, kb = trial.stack, trial.library
    text = inputs.markdown(inputs.pages(trial.factor, "md"))
    document = stack.upload("notes.md", text, kb=kb)["document_id"]
    trial.settle()
    with trial.timing("Delete a document", "1 page"):
        stack.call("DELETE", f"/documents/{document}")
    with trial.timing("Delete a KB", LIBRARY):
        stack.call("DELETE", f"/knowledge_bases/{kb}")


PARTS = [formats, ocr, url, visual, mcp, start, commands, admin, rebuild, backup, export, delete]
# The first use of the vision server loads its models.
NEED_VISION = {formats, ocr, url, visual}
