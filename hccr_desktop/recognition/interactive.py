"""The pipeline for one character of interactive input: rendering, classification and bigram reranking."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from ..arrays import GrayImage
from ..imaging.geometry import Box, CellPosition
from ..imaging.stroke_rendering import draw_strokes
from .recognizer import Recognizer
from .reranking import rerank_with_bigram
from .results import REJECT_THRESHOLD, Candidate

# The side of the square cell that stroke coordinates refer to.
CELL_SIDE = 1000

type CellStrokes = Sequence[Sequence[tuple[float, float]]]


@dataclass(frozen=True)
class InteractiveResult:
    candidates: list[Candidate]  # After reranking; empty for a blank input.
    normalized_image: GrayImage | None
    preprocessing_ms: float
    inference_ms: float

    @property
    def is_rejected(self) -> bool:
        """Whether there are candidates, and all are below REJECT_THRESHOLD."""
        return bool(self.candidates) and max(candidate.confidence for candidate in self.candidates) < REJECT_THRESHOLD


def recognize_input(
    recognizer: Recognizer, handwriting: GrayImage | CellStrokes, previous_char: str = "", top: int = 10
) -> InteractiveResult:
    """Recognize an image, or strokes in a cell of side CELL_SIDE, whose position then feeds the geometry prior."""
    start_time = time.perf_counter()
    if isinstance(handwriting, np.ndarray):
        image, cell_position = handwriting, None
    else:
        image, cell_position = draw_strokes(handwriting), compute_cell_position(handwriting)
    normalized_image = recognizer.prepare(image)
    preprocessed_time = time.perf_counter()
    candidates = recognizer.classify([normalized_image], top, [cell_position])[0]
    end_time = time.perf_counter()
    return InteractiveResult(
        rerank_with_bigram(candidates, previous_char),
        normalized_image,
        preprocessing_ms=1000 * (preprocessed_time - start_time),
        inference_ms=1000 * (end_time - preprocessed_time),
    )


def compute_cell_position(strokes: CellStrokes) -> CellPosition | None:
    """Return the position of the strokes' bounding box in the cell, or None if there are no points."""
    if not (points := list(chain.from_iterable(strokes))):
        return None
    xs, ys = zip(*points, strict=True)
    bounding_box = Box(*map(round, (min(xs), min(ys), max(xs), max(ys))))
    return CellPosition.from_boxes(bounding_box, Box(0, 0, CELL_SIDE, CELL_SIDE))
