import re
import secrets

from playwright.sync_api import expect

from tests.samples import make_pdf
from tests.support import harm

MARKUP = "<img src=x onerror=alert(1)>"
# What the browser and htmx print about a request that found no server.
NO_SERVER = re.compile(r"net::ERR_|htmx:(sendError|afterRequest)")
DROP = """files => {
    const dataTransfer = new DataTransfer();
    for (const [name, text] of files) dataTransfer.items.add(new File([text], name));
    const drop = new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true});
    document.querySelector(".dropzone").dispatchEvent(drop);
}"""


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def test_files_are_uploaded_watched_searched_and_deleted(console, stack):
    kb = f"kb_{secrets.token_hex(4)}"
    pdf = make_pdf(["The kitchen closes at nine.", "Employees get twenty days of paid holiday."])
    with console(stack) as page:
        page.get_by_role("link", name="Knowledge bases").click()
        page.get_by_role("link", name="New knowledge base").click()
        page.get_by_label("Name:", exact=True).fill(kb)
        page.get_by_label("Display name").fill("Staff")
        button(page, "Create").click()
        page.wait_for_url(f"**/{kb}/")

        handbook = {"name": "handbook.pdf", "mimeType": "application/pdf", "buffer": pdf}
        with page.expect_file_chooser() as chooser:
            page.get_by_text("choose files").click()
        chooser.value.set_files(handbook)
        notes = [[f"{MARKUP}{n}.txt", f"Ferry {n} sails at noon."] for n in range(4)]
        page.evaluate(DROP, [*notes, notes[0]])

        expect(page.locator("#uploads h2")).to_have_text("6 of 6 uploaded, 1 already here")
        expect(page.locator(".transfers a")).to_have_text(f"{MARKUP}0.txt")
        expect(page.locator("#live .status")).to_have_text(["Ready"] * 5)
        expect(page.locator("main img")).to_have_count(0)

        page.locator("main").get_by_role("link", name="Search").click()
        page.get_by_label("Query").fill("vacation allowance")
        page.keyboard.press("Enter")
        best = page.locator(".passage").first
        expect(best).to_contain_text("twenty days of paid holiday")
        best.get_by_role("link", name="handbook.pdf").click()
        expect(page.locator(".passage:target")).to_contain_text("page 2")

        button(page, "Delete").click()
        button(page.get_by_role("dialog"), "Delete").click()
        expect(page.get_by_text("Deleted handbook.pdf.")).to_be_visible()
        expect(page.locator("#live .status")).to_have_count(4)


def test_the_dashboard_names_a_dependency_that_breaks_and_sees_it_return(console, stack):
    with console(stack) as page:
        problems = page.locator("#problems")
        milvus = page.locator(".probes li", has=page.get_by_text("Milvus", exact=True))
        expect(milvus.locator(".status")).to_have_text("Up")

        with harm.hung(stack, harm.MILVUS):
            expect(problems).to_contain_text("Milvus is down")
            expect(milvus.locator(".status")).to_have_text("Down")

        expect(problems).not_to_contain_text("Milvus is down")
        button(page, "Week").click()
        expect(button(page, "Week")).to_have_attribute("aria-current", "true")


def test_a_dead_letter_is_replayed_to_success_once_its_cause_is_mended(console, stack):
    with console(stack) as page:
        button(page, "Pause router_queue").click()
        resume = button(page.locator("#problems"), "Resume")
        expect(resume).to_be_visible()
        receipt = stack.upload("tides.txt", "High water is at six.", kb=stack.create_kb())
        [original] = stack.data_dir.rglob(receipt["document_id"])
        mislaid = original.rename(stack.folder / "mislaid")
        resume.click()

        page.get_by_role("link", name="Review dead letters").click()
        page.get_by_role("link", name="Original missing").click()
        page.get_by_label("Select tides.txt").check()
        mislaid.rename(original)
        # The selection has to outlast the list's own refresh.
        with page.expect_response(lambda response: "dead-letters" in response.url):
            expect(page.locator("#selected output")).to_have_text("1 selected")
        button(page, "Replay selected").click()
        expect(page.get_by_text("Replayed 1 job.")).to_be_visible()

        page.goto(f"/admin/jobs/{receipt['job_id']}/")
        expect(page.locator(".heading .status")).to_have_text("Success")
        expect(page.locator("main")).to_contain_text("Replayed by admin")
        expect(page.get_by_role("log")).to_contain_text("Replayed from the dead letters")


def test_a_workers_line_reaches_the_viewer_as_text(console, each_stack):
    word, kb = secrets.token_hex(4), each_stack.create_kb()
    with console(each_stack) as page:
        page.goto(f"/admin/logs/?queue=knowhere_queue&q={word}")
        state, lines = page.locator("#log .status"), page.get_by_role("log")
        expect(state).to_have_text("Connected")

        each_stack.upload(f"{MARKUP}{word}.txt", "Gulls follow the boat.", kb=kb)
        expect(lines).to_contain_text(f"{MARKUP}{word}.txt")
        expect(lines.locator("img")).to_have_count(0)

        button(page, "Pause").click()
        each_stack.ingest(f"{word}-later.txt", "Terns do not.", kb=kb)
        expect(state).to_have_text(re.compile(r"Paused, [1-9]\d* new"))
        expect(lines).not_to_contain_text("later.txt")
        button(page, "Resume").click()
        expect(lines).to_contain_text("later.txt")

        page.get_by_label("Level").select_option("ERROR")
        expect(lines).to_be_empty()
        expect(page).to_have_url(re.compile("level=ERROR"))


def test_a_lost_connection_shows_and_mends_itself(console, stack):
    with console(stack, tolerate=NO_SERVER) as page:
        page.goto("/admin/logs/")
        state, warning = page.locator("#log .status"), page.locator("#connection-lost")
        expect(state).to_have_text("Connected")

        with harm.dead(stack, harm.WEB):
            expect(state).to_have_text("Connection lost, retrying")
            expect(warning).to_contain_text("The connection to the server is lost")

        expect(state).to_have_text("Connected")
        expect(warning).to_be_hidden()
    stack.wait_until_ready()
