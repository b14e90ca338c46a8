from concurrent.futures import ThreadPoolExecutor

from tests.samples import make_docx, make_pdf
from tests.support.waiting import eventually


def test_each_format_is_found_by_meaning_with_its_page_and_box(each_stack):
    kb = each_stack.create_kb()
    pages = ["The kitchen closes at nine.", "Employees may take twenty days of paid holiday."]
    files = {
        "handbook.pdf": make_pdf(pages),
        "parking.docx": make_docx(["Visitors leave their cars behind the east building."]),
        "backups.md": "# Backups\n\nThe database is copied to tape every night.",
        "通知.txt": "台风来临之前，所有船只必须回到港口。".encode("gb18030"),
    }
    jobs = [each_stack.upload(name, content, kb=kb) for name, content in files.items()]
    assert [each_stack.wait_for(job["job_id"])["status"] for job in jobs] == ["success"] * 4

    def best(query):
        return each_stack.search_in_full(query, kb_name=kb)["sources"]["text"][0]

    holiday = best("vacation allowance")
    assert (holiday["file_name"], holiday["page_nums"]) == ("handbook.pdf", [2])
    assert [box["page"] for box in holiday["boxes"]] == [2]
    assert best("where can guests park?")["file_name"] == "parking.docx"
    assert best("数据库多久备份一次？")["path"] == "backups.md/Backups"
    assert best("船只什么时候回港")["file_name"] == "通知.txt"


def test_racing_uploads_of_the_same_bytes_make_one_document(each_stack):
    kb = each_stack.create_kb()

    with ThreadPoolExecutor(8) as pool:
        receipts = list(pool.map(lambda n: each_stack.upload(f"{n}.txt", "Same.", kb=kb), range(8)))

    assert sorted(receipt["dedup_hit"] for receipt in receipts) == [False] + [True] * 7
    assert len({receipt["document_id"] for receipt in receipts}) == 1
    assert {each_stack.wait_for(r["job_id"])["status"] for r in receipts} == {"success"}
    assert len(each_stack.search("same", kb_name=kb)["sources"]["text"]) == 1


def test_a_deleted_kb_is_gone_at_once_and_leaves_nothing_behind(each_stack):
    kb = each_stack.create_kb()
    document_id = each_stack.ingest("a.txt", "Lighthouses need new lamps.", kb=kb)["document_id"]

    each_stack.call("DELETE", f"/knowledge_bases/{kb}")

    assert each_stack.search("lighthouses", scope=[document_id])["sources"]["text"] == []
    [purge] = each_stack.call("GET", "/tasks", params={"kb_name": kb})["items"]
    assert each_stack.wait_for(purge["job_id"])["status"] == "success"
    assert not list(each_stack.data_dir.rglob(document_id))
    eventually(lambda: each_stack.manage("verify").returncode == 0)
