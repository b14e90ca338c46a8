"""Reads a whole picture, whichever way up it is, on every core."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from statistics import fmean

import cv2
import numpy as np
from joblib import cpu_count

from retrieval.inference.images import open_image
from retrieval.inference.memory import release_freed_memory
from retrieval.inference.ocr.detection import Detector
from retrieval.inference.ocr.line import UPRIGHT, Box, Line
from retrieval.inference.ocr.networks import Pixels
from retrieval.inference.ocr.recognition import Recogniser

MIN_CONFIDENCE = 0.5
SAMPLE_LINES = 6


class Reader:
    def __init__(self) -> None:
        cv2.setNumThreads(1)
        self._detector = Detector(threads=cpu_count())
        self._recogniser = Recogniser()
        self._threads = ThreadPoolExecutor(cpu_count())
        release_freed_memory()

    def read(self, content: bytes) -> list[tuple[str, Box]]:
        """Each line and its box, from the top of the text to its bottom."""
        lines = self._read(_pixels_of(content))
        release_freed_memory()
        return lines

    def _read(self, page: Pixels) -> list[tuple[str, Box]]:
        lines = [Line(page, found, self._recogniser) for found in self._detector.find_lines(page)]
        if not lines:
            return []
        # Longest first, so that the threads finish together.
        lines.sort(key=lambda line: line.length, reverse=True)
        turns = self._turns_to_upright(lines)
        readings = self._threads.map(lambda line: line.read(turns), lines)
        texts = {
            line: reading.text
            for line, reading in zip(lines, readings, strict=True)
            if reading.confidence >= MIN_CONFIDENCE
        }
        return [(texts[line], line.box) for line in sorted(texts, key=lambda x: x.depth(turns))]

    def _turns_to_upright(self, lines: Sequence[Line]) -> int:
        across = [[line for line in lines if line.runs_across(turns)] for turns in (0, 1)]
        turns = max(0, 1, key=lambda turns: sum(line.length for line in across[turns]))
        if not (sample := across[turns][:SAMPLE_LINES]):
            return 0

        def confidence(turns: int) -> float:
            glances = self._threads.map(lambda line: line.glance(turns), sample)
            return fmean(glance.confidence for glance in glances)

        return turns if confidence(turns) >= UPRIGHT else max(turns, turns + 2, key=confidence)


def _pixels_of(content: bytes) -> Pixels:
    return np.asarray(cv2.cvtColor(np.asarray(open_image(content)), cv2.COLOR_RGB2BGR), np.uint8)
