"""Synthetic handwriting from the bundled stroke templates, for tests, benchmarks and screenshots without a dataset."""

import io
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from hccr_desktop.arrays import GrayImage
from hccr_desktop.datasets.readers import read_samples
from hccr_desktop.datasets.samples import Trajectory
from hccr_desktop.storage.paths import TEMPLATES_PATH


@cache
def _load_templates() -> dict[str, Trajectory]:
    samples = read_samples([TEMPLATES_PATH], print)
    return {sample.label: sample.ink for sample in samples if isinstance(sample.ink, Trajectory)}


def make_strokes(char: str, seed: int = 0) -> list[NDArray[np.float64]]:
    """Return the strokes of `char`, centered in the unit square. A nonzero `seed` adds a random affine distortion."""
    strokes = [stroke.astype(np.float64) for stroke in _load_templates()[char].split_strokes()]
    if seed:
        rng = np.random.default_rng((seed, ord(char)))
        transform = np.eye(2) + rng.normal(0, 0.05, (2, 2))
        strokes = [stroke @ transform + rng.normal(0, 1.5, 2) for stroke in strokes]
    points = np.concatenate(strokes)
    center, side = (points.min(axis=0) + points.max(axis=0)) / 2, np.ptp(points, axis=0).max()
    return [0.5 + 0.76 * (stroke - center) / side for stroke in strokes]


def make_image(char: str, side: int = 96, seed: int = 0) -> GrayImage:
    """Render `make_strokes(char, seed)` black on white, in a square of `side` pixels."""
    image = np.full((side, side), 255, np.uint8)
    lines = [(16 * side * stroke).astype(np.int32) for stroke in make_strokes(char, seed)]
    cv2.polylines(image, lines, False, (0,), max(side // 40, 1), cv2.LINE_AA, 4)
    return image


def encode_image(char: str, image_format: str = "PNG") -> bytes:
    """Return `make_image(char)` as the content of a file in `image_format`, which is sample of Pillow's."""
    buffer = io.BytesIO()
    Image.fromarray(make_image(char)).save(buffer, image_format)
    return buffer.getvalue()
