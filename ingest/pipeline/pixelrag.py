"""The visual pipeline: a document's pages as pictures, and the text that is read from them."""

from ingest.jobs.leases import Lease, Outcome
from ingest.models import Status
from ingest.parsing import Format
from ingest.pipeline import figures, images, originals, text, tiles
from ingest.pipeline.reading import BuiltIn
from retrieval import files
from retrieval.errors import PermanentError, TransientError
from retrieval.models import Document
from retrieval.wording import counted


def pixelrag_build(lease: Lease) -> Outcome:
    document = originals.document_of(lease)
    # A document's text has one writer, which in a hybrid job is the other stage.
    writes_text = not document.is_hybrid
    if not lease.stage.checkpoint.get("read"):
        lease.enter(Status.RENDERING, "Drawing and reading its pages")
        _read(lease, document, writes_text=writes_text)
        originals.close(lease, document)
    drawn = document.images.tiles()
    if writes_text:
        text.embed(lease, document)
    if lease.stage.checkpoint.get("tiles_follow"):
        return _text_alone(document)
    try:
        images.embed(lease, document, drawn)
    except (TransientError, PermanentError) as error:
        if not (writes_text and document.chunk_count):
            raise
        # A job that fails hides its document, and the text needs no model of pictures.
        text.index(lease, document)
        figures.dispatch_tiles(lease, document, reason=str(error))
        return _text_alone(document)
    images.index(lease, document, drawn)
    if not writes_text:
        return text.outcome(document, f"Indexed {counted(drawn.count(), 'tile')}")
    text.index(lease, document)
    if not drawn.exists():
        figures.dispatch(lease, document)
    elif document.figures_status:
        # They were once left to a job of their own, which is no longer needed.
        with lease.fenced():
            Document.objects.filter(pk=document.pk).update(figures_status="")
    return text.outcome(
        document,
        f"Indexed {counted(drawn.count(), 'tile')} and {counted(document.chunk_count, 'chunk')}",
    )


def _text_alone(document: Document) -> Outcome:
    return text.outcome(document, f"Indexed {counted(document.chunk_count, 'chunk')}")


def _read(lease: Lease, document: Document, *, writes_text: bool) -> None:
    if document.format == Format.HTML:
        tiles.capture_web_page(lease, document)
    elif document.has_pages:
        tiles.draw_pages(lease, document)
        images.drop_outdated(lease, document, document.images.tiles())
    elif not lease.stage.checkpoint:
        lease.note(f"A {document.format} file has no pages to draw")
    if writes_text:
        has_dom = lease.stage.checkpoint.get("has_dom")
        source = (
            files.local_copy(document.derived_key(tiles.DOM))
            if has_dom
            else files.original(document)
        )
        with source as path:
            text.parse(lease, document, BuiltIn(lease, document, path))
    # In a hybrid job, a file without pages is for the stage that writes its text to judge.
    has_nothing_else = not document.chunk_count if writes_text else document.has_pages
    if has_nothing_else and not document.images.exists():
        raise text.nothing_to_index()
