from io import BytesIO

import pytest
from PIL import Image
from playwright.sync_api import expect
from reportlab.pdfgen.canvas import Canvas

from tests.pictures import encoded, picture_of

MARKUP = "<img src=x onerror=alert(1)>"
DECOY = "The kitchen closes at nine in the evening, and opens again at seven."
FACT = "Ferry tickets are refunded in full when a storm cancels the crossing."
QUESTION = "Are ferry tickets refunded when a storm cancels the crossing?"
# How far, as a share of the page, a box's edge may be from the ink's.
SLACK = 0.025


def typed(*, rotation=0):
    """The fact is alone on page 2, away from the middle and from where page 1 has its text."""
    canvas = Canvas(file := BytesIO())
    canvas.drawString(60, 700, DECOY)
    canvas.showPage()
    canvas.setPageRotation(rotation)
    canvas.translate(*((150, 60) if rotation else (150, 250)))
    canvas.rotate(rotation)
    canvas.drawString(0, 0, FACT)
    canvas.save()
    return file.getvalue()


def scanned():
    page = Image.new("RGB", (1600, 1000), "white")
    page.paste(picture_of(FACT, size=(1300, 200)), (250, 600))
    return encoded(page, "PDF", resolution=200)


def ink_of(jpeg):
    page = Image.open(BytesIO(jpeg)).convert("L")
    edges = page.point(lambda grey: 255 * (grey < 128)).getbbox()
    return [edge / size for edge, size in zip(edges, page.size * 2, strict=True)]


def edges_of(boxes, picture):
    """Of all the boxes together, as the browser lays them over the picture."""
    frame, drawn = picture.bounding_box(), [box.bounding_box() for box in boxes.all()]
    return [
        (pick(box[axis] + far * box[size] for box in drawn) - frame[axis]) / frame[size]
        for pick, far in ((min, 0), (max, 1))
        for axis, size in (("x", "width"), ("y", "height"))
    ]


def ask(page, kb):
    page.goto(f"/admin/search/?kb={kb}")
    page.get_by_label("Query").fill(QUESTION)
    page.keyboard.press("Enter")
    expect(page.locator("#verdict")).to_contain_text("Quoted passages")
    page.get_by_role("button", name="Citation 1").click()
    return page.get_by_role("complementary", name="Source")


def test_a_citation_opens_its_page_with_the_passage_boxed(console, stack):
    files = {"typed": (typed(), 2), "rotated": (typed(rotation=90), 2), "scan": (scanned(), 1)}
    kbs = {name: stack.create_kb() for name in files}
    jobs = {name: stack.upload(f"{name}.pdf", files[name][0], kb=kbs[name]) for name in files}
    with console(stack) as page:
        for name, (_, number) in files.items():
            assert stack.wait_for(jobs[name]["job_id"], seconds=600)["status"] == "success"

            viewer = ask(page, kbs[name])

            expect(page.locator("#answer")).to_contain_text("storm cancels the crossing")
            picture = viewer.get_by_role("img", name=f"Page {number}")
            picture.evaluate("image => image.decode()")
            boxes = viewer.locator("rect")
            expect(boxes.first).to_be_in_viewport()
            ink = ink_of(stack.http.get(picture.get_attribute("src")).content)
            assert edges_of(boxes, picture) == pytest.approx(ink, abs=SLACK), name
    # Or every later start of this stack would load the picture model.
    stack.call("DELETE", f"/knowledge_bases/{kbs['scan']}")


def test_a_passage_without_a_page_is_shown_in_its_context_and_as_text(console, stack):
    kb, filler = stack.create_kb(), f"{DECOY} " * 20
    text = f"# Meals\n\n{filler}\n\n# Ferries\n\n{FACT} `{MARKUP}` {f'{FACT} ' * 15}"
    stack.ingest(f"{MARKUP}.md", text, kb=kb)
    with console(stack) as page:
        viewer = ask(page, kb)

        expect(viewer.locator(".box")).to_contain_text(FACT)
        expect(viewer.locator(".words:not(.box)").first).to_contain_text(DECOY)
        expect(page.locator("#answer")).to_contain_text(MARKUP)
        expect(page.locator("main img")).to_have_count(0)
        expect(page.locator("#troubles")).to_contain_text("No language model is set")
        for measures in ("Time by retriever", "Score by retriever"):
            names = page.get_by_label(measures).first.locator("dt")
            expect(names).to_have_text(["Keyword", "Dense"])
        page.keyboard.press("Escape")
        expect(viewer).to_be_hidden()
