"""A labeled handwriting sample, independent of the file format that it came from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..arrays import GrayImage
from ..imaging.stroke_rendering import draw_strokes
from ..inputs.images import read_gray_image
from ..inputs.input_file import InputFile

type Handwriting = GrayImage | Sequence[Sequence[tuple[float, float]]]  # An image, or strokes of (x, y) points.

STROKE_END = (-1, 0)


@dataclass(frozen=True, slots=True)
class Trajectory:
    """Rows of (x, y), with STROKE_END after each stroke. This is the .pot layout, so parsing copies no points."""

    points: NDArray[np.int16]

    @staticmethod
    def from_strokes(strokes: Iterable[ArrayLike], side: int = 1023) -> Trajectory:
        """Translate and scale `strokes` uniformly so that their coordinates range from 0 to `side`."""
        arrays = [np.asarray(stroke, np.float64) for stroke in strokes]
        points = np.concatenate(arrays)
        origin, scale = points.min(axis=0), side / (np.ptp(points, axis=0).max() or 1)
        rows = [part for stroke in arrays for part in (((stroke - origin) * scale).round(), np.array([STROKE_END]))]
        return Trajectory(np.concatenate(rows).astype(np.int16))

    def split_strokes(self) -> list[NDArray[np.int16]]:
        ends = np.flatnonzero((self.points == STROKE_END).all(axis=1)).tolist()
        return [self.points[previous_end + 1 : end] for previous_end, end in zip([-1, *ends], ends, strict=False)]


@dataclass(frozen=True, slots=True)
class Sample:
    label: str
    writer: str
    ink: Trajectory | GrayImage | InputFile
    source: str
    record: int = 1  # The 1-based record number in a .gnt or .pot file, or the row id in a sample store.

    def load_image(self) -> GrayImage:
        """Raise ReadError if `ink` is an image file that cannot be read."""
        if isinstance(self.ink, Trajectory):
            return draw_strokes(self.ink.split_strokes())
        return read_gray_image(self.ink) if isinstance(self.ink, InputFile) else self.ink
