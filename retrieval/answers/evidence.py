"""Everything that an answer is written from, gathered first so that writing needs no database."""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass, replace
from io import BytesIO

from retrieval import chat, files
from retrieval.access import Grant
from retrieval.answers import follow_ups
from retrieval.answers.follow_ups import Exchange
from retrieval.answers.prompt import ATTACHMENT
from retrieval.answers.sources import Source, sources_of
from retrieval.search.failures import Failures
from retrieval.search.request import SearchRequest
from retrieval.search.results import Results, Step
from retrieval.search.service import Search, search

PICTURES_SHOWN = 3
ATTACHMENT_SIZE = (2048, 2048)
STEP_ORDER = ["route", "recall", "attach_parse"]


@dataclass(frozen=True)
class Evidence:
    request: SearchRequest
    history: Sequence[Exchange]
    results: Results
    sources: list[Source]
    # Fewer than the relevant ones where only a model could tell whether they still apply.
    quotable: list[Source]
    model: chat.ChatModel | None
    pictures: dict[int, str]


class Inquiry:
    """Making one refuses a bad request at once; `gather` does the slow part."""

    def __init__(self, request: SearchRequest, grant: Grant) -> None:
        self.request, self.grant = request, grant
        self.search = Search(request, grant)

    def gather(self, history: Sequence[Exchange] = ()) -> Evidence:
        request, results = self.request, self.search.run()
        is_doubtful = False
        if history and request.query:
            # "Really?" and "Capital of Peru?" alike find nothing but the earlier subject.
            is_doubtful = not follow_ups.finds_something(results)
            contextual = search(follow_ups.in_context(request, history), self.grant)
            results = follow_ups.blend(results, contextual, top_k=self.search.top_k)
        by_picture = bool(request.image) or "text" not in results.route.selected
        sources = sources_of(results, by_picture=by_picture)
        quotable = [s for s in sources if s.is_relevant and (s.image or not is_doubtful)]
        model, failures = chat.writer(), Failures(results.degraded)
        pictures = self._pictures(sources, failures) if model and model.sees_pictures else {}
        results = replace(results, steps=self._steps(results), degraded=failures)
        return Evidence(request, history, results, sources, quotable, model, pictures)

    def _pictures(self, sources: Sequence[Source], failures: Failures) -> dict[int, str]:
        jpegs = {ATTACHMENT: _as_jpeg(self.request.image)} if self.request.image else {}
        found = [(source.number, source.image) for source in sources if source.image]
        for number, image in found[:PICTURES_SHOWN]:
            with failures.tolerating("pictures"):
                jpegs[number] = files.read(image.storage_key)
        return {
            n: f"data:image/jpeg;base64,{b64encode(jpeg).decode()}" for n, jpeg in jpegs.items()
        }

    def _steps(self, results: Results) -> list[Step]:
        steps = {step["name"]: dict(step) for step in results.steps}
        plans = [
            (each.name, each.model, self.search.limit)
            for each in self.search.collections
            if each.modality in results.route.selected
        ] + [(plan.collection.name, plan.encoder.name, plan.top_k) for plan in self.search.plans]
        steps["route"] |= {
            "collection_plans": [
                {"collection": collection, "encoder": encoder, "top_k": top_k}
                for collection, encoder, top_k in plans
            ],
            "scope_aware_union": bool(self.request.scope_filter),
        }
        kept = {
            **steps.get("rerank", {"name": "rerank"}),
            "detail": f"Passages kept: {len(results.hits)}. Pictures: {len(results.images)}.",
            "text_top": [hit.chunk.path for hit in results.hits],
            "visual_top": [hit.image.image_id for hit in results.images],
            "text_kept": len(results.hits),
            "visual_kept": len(results.images),
        }
        return [*(steps[name] for name in STEP_ORDER if name in steps), kept]


def _as_jpeg(content: bytes) -> bytes:
    """Not every service takes GIF, BMP or TIFF, or a photograph at its full size."""
    from retrieval.inference.images import open_image

    picture, jpeg = open_image(content), BytesIO()
    picture.thumbnail(ATTACHMENT_SIZE)
    picture.save(jpeg, "JPEG", quality=90)
    return jpeg.getvalue()
