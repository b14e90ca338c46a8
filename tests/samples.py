"""Makes small files of each format from the text that a test gives."""

from io import BytesIO

import docx
from reportlab.lib.pagesizes import A4
from reportlab.lib.utils import simpleSplit
from reportlab.pdfgen.canvas import Canvas


def make_pdf(pages: list[str], password: str | None = None) -> bytes:
    """A typed PDF with one page for each text, which must be Latin and fit on it."""
    file = BytesIO()
    canvas = Canvas(file, pagesize=A4, encrypt=password, invariant=True)
    for page in pages:
        text = canvas.beginText(72, 740)
        text.setFont("Helvetica", 11)
        for paragraph in page.split("\n"):
            text.textLines(simpleSplit(paragraph, "Helvetica", 11, 450) or [""])
        canvas.drawText(text)
        canvas.showPage()
    canvas.save()
    return file.getvalue()


def make_docx(paragraphs: list[str]) -> bytes:
    """A Word document. A paragraph that starts with "# " or "## " becomes a heading."""
    document = docx.Document()
    for paragraph in paragraphs:
        marks, _, title = paragraph.partition(" ")
        if set(marks) == {"#"}:
            document.add_heading(title, level=len(marks))
        else:
            document.add_paragraph(paragraph)
    return saved(document)


def saved(document) -> bytes:
    """The bytes of a python-docx, python-pptx or openpyxl document."""
    file = BytesIO()
    document.save(file)
    return file.getvalue()
