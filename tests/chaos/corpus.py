"""Generated documents: mostly a sentence or two, some long, a few scanned or unreadable."""

import random
from dataclasses import dataclass

from tests.pictures import make_scan
from tests.samples import make_pdf

WHO = ["The baker", "A pilot", "Our auditor", "The night nurse", "A beekeeper", "The harbour cook"]
DID = ["repaired", "counted", "painted", "borrowed", "weighed", "hid", "insured", "shipped"]
WHAT = ["lanterns", "violins", "barrels", "saddles", "maps", "turbines", "quilts", "anchors"]
WHERE = ["in Lisbon", "at the mill", "under the bridge", "near Osaka", "on the ferry", "at school"]
# A short run is spared the loading of the picture models.
SCANS_AFTER = 40


@dataclass(frozen=True)
class Document:
    name: str
    content: bytes
    # A word that no other document has; None if the file cannot be read.
    marker: str | None


def generate(count, *, seed):
    rng = random.Random(seed)
    return [_document(number, rng) for number in range(count)]


def filler(number):
    """Work for a fault to land on, once the documents have run out."""
    return Document(f"filler-{number}.pdf", make_pdf(_pages(random.Random(number), 30)), None)


def _document(number, rng):
    marker = f"ref{number}x"
    opening = f"Case {marker}. {_sentences(rng, 2)}"
    if number % 100 == 7:
        return Document(f"{number}.pdf", b"%PDF-1.7\n" + rng.randbytes(200), None)
    if number % 250 == 13:
        # More chunks than are written at once, so that a fault can land between two batches.
        return Document(f"{number}.pdf", make_pdf([opening, *_pages(rng, 220)]), marker)
    if number % 25 == 20 and number > SCANS_AFTER:
        # OCR may mistake a letter for a digit, but not a digit among digits.
        marker = str(900_000 + number)
        pages = [f"Invoice {marker}", f"Page two of invoice {number}"]
        return Document(f"{number}.tiff", make_scan(pages, "TIFF"), marker)
    if number % 20 == 3:
        return Document(f"{number}.pdf", make_pdf([opening, *_pages(rng, 30)]), marker)
    if number % 2:
        return Document(f"{number}.md", f"# Report\n\n{opening}".encode(), marker)
    return Document(f"{number}.txt", opening.encode(), marker)


def _pages(rng, count):
    return [_sentences(rng, 2) for _ in range(count)]


def _sentences(rng, count):
    pick = rng.choice
    return " ".join(
        f"{pick(WHO)} {pick(DID)} {rng.randrange(2, 999)} {pick(WHAT)} {pick(WHERE)}."
        for _ in range(count)
    )
