"""Files of every format that a library can write, from text that no other input shares."""

import json
import random
import re
from email.message import EmailMessage
from pydoc_data.topics import topics

import msgforge
import openpyxl
import pptx
import xlwt
from more_itertools import chunked
from PIL import Image, ImageDraw

from tests.ingest.parsing.files import make_odf, make_zip
from tests.pictures import encoded, picture_of
from tests.samples import make_docx, make_pdf, saved

# Python's own manual, so that words are as common or as rare as they are in real prose.
WORDS = re.findall(r"\b[a-z]{2,}\b", " ".join(topics.values()))


def prose(count, seed):
    return " ".join(random.Random(seed).choices(WORDS, k=count)).capitalize() + "."


def pages(count, seed, words=200):
    return [prose(words, f"{seed} {count} {number}") for number in range(count)]


def lines(texts, width=10):
    return [" ".join(words) for text in texts for words in chunked(text.split(), width)]


def rows(texts):
    return [("Item", "Note"), *((n, line) for n, line in enumerate(lines(texts, width=25), 1))]


def each(template, texts):
    return "".join(template.format(n=n, text=text) for n, text in enumerate(texts, 1))


def html(texts):
    return f"<html><body>{each('<h2>Part {n}</h2><p>{text}</p>', texts)}</body></html>"


def xlsx(texts):
    book = openpyxl.Workbook()
    for row in rows(texts):
        book.active.append(row)
    return saved(book)


def xls(texts):
    sheet = (book := xlwt.Workbook()).add_sheet("Notes")
    for number, row in enumerate(rows(texts)):
        for column, value in enumerate(row):
            sheet.write(number, column, value)
    return saved(book)


def ods(texts):
    cell = "<table:table-cell><text:p>{}</text:p></table:table-cell>"
    body = "".join(f"<table:table-row>{cell * 2}</table:table-row>".format(*r) for r in rows(texts))
    return make_odf("spreadsheet", f"<table:table>{body}</table:table>")


def slides(texts):
    deck = pptx.Presentation()
    for text in texts:
        deck.slides.add_slide(deck.slide_layouts[1]).placeholders[1].text = text
    return saved(deck)


def odp(texts):
    slide = (
        '<draw:page xmlns:draw="urn:oasis:names:tc:opendocument:xmlns:drawing:1.0"><draw:frame>'
        "<draw:text-box><text:p>{text}</text:p></draw:text-box></draw:frame></draw:page>"
    )
    return make_odf("presentation", each(slide, texts))


def epub(texts):
    items = each('<item id="p{n}" href="{n}.xhtml" media-type="application/xhtml+xml"/>', texts)
    spine = each('<itemref idref="p{n}"/>', texts)
    return make_zip(
        {
            "mimetype": "application/epub+zip",
            "META-INF/container.xml": '<container><rootfiles><rootfile full-path="book.opf"/>'
            "</rootfiles></container>",
            "book.opf": f"<package><manifest>{items}</manifest><spine>{spine}</spine></package>",
            **{f"{n}.xhtml": html([text]) for n, text in enumerate(texts, 1)},
        }
    )


def eml(texts):
    mail = EmailMessage()
    mail["From"], mail["Subject"] = "ann@example.com", "Notes"
    mail.set_content("\n\n".join(texts))
    return mail.as_bytes()


def markdown(texts):
    return each("## Part {n}\n\n{text}\n\n", texts)


FORMATS = {
    "pdf": make_pdf,
    "docx": make_docx,
    "odt": lambda texts: make_odf("text", each("<text:p>{text}</text:p>", texts)),
    "rtf": lambda texts: "{\\rtf1 " + each("{text}\\par ", texts) + "}",
    "epub": epub,
    "xlsx": xlsx,
    "xls": xls,
    "ods": ods,
    "csv": lambda texts: "".join(f"{item},{note}\n" for item, note in rows(texts)),
    "pptx": slides,
    "odp": odp,
    "html": html,
    "md": markdown,
    "txt": "\n\n".join,
    "json": lambda texts: json.dumps([{"note": line} for line in lines(texts, width=25)]),
    "eml": eml,
    "msg": lambda texts: msgforge.Message(subject="Notes", text_body="\n\n".join(texts)).as_bytes(),
}


def scan(texts):
    """A PDF of A4 pictures at 200 dpi."""
    first, *others = (picture_of("\n".join(lines([text])), size=(1654, 2339)) for text in texts)
    return encoded(first, "PDF", save_all=True, append_images=others, resolution=200)


def drawing(seed):
    choose, picture = random.Random(seed), Image.new("RGB", (400, 400), "white")
    for _ in range(3):
        centre, colour = choose.choices(range(400), k=2), tuple(choose.randbytes(3))
        ImageDraw.Draw(picture).circle(centre, 80, colour)
    return encoded(picture)
