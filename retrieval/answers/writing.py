"""Has the model write an answer, and quotes the sources where it cannot."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from threading import BoundedSemaphore

from retrieval import chat, telemetry
from retrieval.answers.answer import Answer, AnswerType
from retrieval.answers.citations import CitationFilter, Piece
from retrieval.answers.evidence import Evidence
from retrieval.answers.phrases import phrases_for
from retrieval.answers.prompt import build_prompt
from retrieval.answers.quoting import quote
from retrieval.errors import EagleError
from retrieval.search.failures import Failures

logger = logging.getLogger(__name__)

NO_MODEL = "No language model is set. Set llm.base_url and llm.model to have answers written."
# What DeepSeek, DashScope, vLLM and Ollama answer to a picture that the model cannot take.
MAY_MEAN_NO_PICTURES = (400, 413, 415, 422, 500)
RESTART = Piece("\n\n", restarts=True)


class Writing:
    """One answer. `on_piece` hears each piece as soon as it is certain."""

    def __init__(
        self,
        evidence: Evidence,
        on_piece: Callable[[Piece], None] = lambda piece: None,
        *,
        time_limit: float | None = None,
    ) -> None:
        self.evidence, self.on_piece, self.time_limit = evidence, on_piece, time_limit
        self.pictures = evidence.pictures
        self.phrases = phrases_for(evidence.request.query)
        self.failures = Failures(evidence.results.degraded)
        self.relevant = [source for source in evidence.sources if source.is_relevant]
        self.pieces: list[Piece] = []

    async def run(self) -> Answer:
        started = time.monotonic()
        answer_type = await self._write()
        seconds = round(time.monotonic() - started, 4)
        model = self.evidence.model if answer_type == AnswerType.GENERATED else None
        facts = {
            "model": model and model.name,
            "language": self.phrases.language,
            "image_docs_count": len(self.pictures) if model else 0,
        }
        telemetry.ai_event("generate", answer_type=answer_type, seconds=seconds, **facts)
        results = self.evidence.results
        detail = answer_type.label if self.evidence.model else NO_MODEL
        step = {"name": "generate", "detail": detail, **facts}
        results = replace(
            results,
            steps=[*results.steps, step],
            degraded=self.failures,
            seconds=results.seconds | ({"generation": seconds} if model else {}),
        )
        return Answer(answer_type, self.pieces, results)

    async def _write(self) -> AnswerType:
        if (model := self.evidence.model) and (self.relevant or self.pictures):
            try:
                with _place_for(model):
                    await self._generate_with_or_without_pictures(model)
                return AnswerType.GENERATED
            except EagleError as error:
                logger.warning("The model wrote no answer: %s", error)
                self.failures.note("generation", str(error))
        if self.pieces:
            self.on_piece(RESTART)
            self.pieces = []
        if not self.evidence.quotable:
            excuse = self.phrases.ask_in_full if self.relevant else self.phrases.not_found
            self._add([Piece(excuse)])
            return AnswerType.NOT_FOUND
        self._add(quote(self.evidence.quotable, self.phrases))
        return AnswerType.QUOTED

    async def _generate_with_or_without_pictures(self, model: chat.ChatModel) -> None:
        needs_eyes = self.evidence.request.image or any(source.image for source in self.relevant)
        if needs_eyes and not model.sees_pictures:
            self.failures.note("pictures", "The model is not shown pictures. Set vlm for that.")
        try:
            await self._generate(model, self.pictures)
        except chat.ModelRefused as refusal:
            if not self.pictures or refusal.status not in MAY_MEAN_NO_PICTURES:
                raise
            self.pictures = {}
            await self._generate(model, self.pictures)
            self.failures.note("pictures", f"The model would not take pictures. {refusal}")

    async def _generate(self, model: chat.ChatModel, pictures: Mapping[int, str]) -> None:
        evidence, room = self.evidence, model.config.max_source_chars
        prompt = build_prompt(
            evidence.request.query, evidence.sources, evidence.history, pictures, max_chars=room
        )
        if not (prompt.citable or pictures):
            raise EagleError("The sources are pictures, which the model cannot see.")
        citations = CitationFilter(prompt.citable, shown=prompt.text)
        ending = await model.write(
            prompt.turns, lambda text: self._add(citations.feed(text)), time_limit=self.time_limit
        )
        self._add(citations.feed("", is_last=True))
        if not any(piece.text.strip() for piece in self.pieces):
            raise EagleError("The model's reply was empty.")
        if ending == chat.Ending.TOO_LONG:
            self.failures.note("generation", "The answer was cut off at its length limit.")

    def _add(self, pieces: Iterable[Piece]) -> None:
        for piece in pieces:
            self.pieces.append(piece)
            self.on_piece(piece)


@contextmanager
def _place_for(model: chat.ChatModel) -> Iterator[None]:
    places = _places(limit := model.config.max_concurrent)
    if not places.acquire(blocking=False):
        setting = f"{model.section}.max_concurrent"
        raise EagleError(f"The model is writing as many answers as {setting} allows ({limit}).")
    try:
        yield
    finally:
        places.release()


@cache
def _places(limit: int) -> BoundedSemaphore:
    return BoundedSemaphore(limit)
