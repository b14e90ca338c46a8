import json
from http.client import HTTPConnection

import httpx

REVERSE = "\N{RIGHT-TO-LEFT OVERRIDE}"


def test_a_folder_is_ingested_with_each_failure_named_and_then_searched(stack, tmp_path):
    kb, folder = stack.create_kb(), tmp_path / "my files"
    (folder / "deep").mkdir(parents=True)
    (folder / "deep" / "tides.md").write_text(f"# Tides\n\nHigh water is {REVERSE}at six.")
    (folder / "empty.txt").touch()
    (folder / ".DS_Store").write_bytes(b"\0\1")

    first = stack.manage("ingest", folder, tmp_path / "absent.pdf", "--kb", kb)
    second = stack.manage("ingest", folder / "deep", "--kb", kb)
    shown = stack.manage("search", "when is the tide in?", "--kb", kb)
    as_json = stack.manage("search", "high water", "--kb", kb, "--json")

    assert (first.returncode, first.stdout) == (1, "1 ingested, 0 already there, 2 failed.\n")
    assert "empty.txt: The file is empty" in first.stderr
    assert "absent.pdf: No such file" in first.stderr
    assert (second.returncode, second.stdout) == (0, "0 ingested, 1 already there, 0 failed.\n")
    assert shown.stdout.startswith("1. tides.md/Tides")
    assert REVERSE not in shown.stdout
    assert json.loads(as_json.stdout)[0]["file_name"] == "tides.md"


def test_health_and_a_new_key_from_the_shell(stack):
    health = stack.manage("health")
    key = stack.manage("create_key", "laptop").stdout.strip()

    assert ["milvus", "up"] in [line.split()[:2] for line in health.stdout.splitlines()]
    assert stack.http.get("/tasks", headers={"Authorization": f"Bearer {key}"}).is_success


def test_a_large_upload_arrives_whole(stack):
    content = b"\0\1\2\3" * 3_000_000

    receipt = stack.upload("blob.bin", content, kb=stack.create_kb())

    [stored] = stack.data_dir.rglob(receipt["document_id"])
    assert stored.read_bytes() == content


def test_a_body_beyond_the_limit_is_refused_before_it_is_sent(stack):
    with httpx.Client(trust_env=False) as client:
        too_long = client.post(f"{stack.url}/search", content=b" " * 9_000_000)
    connection = HTTPConnection("127.0.0.1", stack.port)
    headers = {"Content-Type": "multipart/form-data; boundary=x", "Content-Length": 2**31}
    connection.request("POST", "/ingest", headers=headers)
    too_large = connection.getresponse()

    assert too_long.status_code == 413
    assert (too_large.status, json.load(too_large)["detail"]["code"]) == (422, "file_too_large")
