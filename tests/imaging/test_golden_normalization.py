"""Pins the output of each normalization version, which trained models depend on.

The inputs are drawn here with NumPy alone, so they depend on no bundled resource. Never regenerate a fixture: a change
of output needs a new version, with a fixture of its own.
"""

from itertools import pairwise

import numpy as np
import pytest

from hccr_desktop.imaging.normalization import NORMALIZATION_VERSION, normalize_image
from hccr_desktop.imaging.stroke_rendering import draw_strokes
from tests.support.paths import FIXTURE_DIRECTORY

GOLDEN_PATH = FIXTURE_DIRECTORY / f"normalization-v{NORMALIZATION_VERSION}.npz"
# In gray levels: OpenCV and BLAS round differently on different CPUs.
TOLERANCE = 2
# 永, in a square of side 100.
STROKES = (
    ((45, 4), (56, 14)),
    ((30, 29), (51, 26), (51, 94), (39, 85)),
    ((10, 49), (35, 45), (26, 67), (6, 83)),
    ((80, 31), (59, 50)),
    ((53, 41), (70, 68), (96, 83)),
)


def render_polylines(polylines, side=140, width=4.0):
    """Return anti-aliased black `polylines` on white. The image spans coordinates -20 to 120."""
    pixels = (np.indices((side, side))[::-1].transpose(1, 2, 0) + 0.5) * 140 / side - 20
    distance = np.full((side, side), np.inf)
    for polyline in polylines:
        for start, end in pairwise(np.array(polyline, np.float64)):
            fraction = ((pixels - start) @ (end - start) / ((end - start) ** 2).sum()).clip(0, 1)
            nearest = start + fraction[..., None] * (end - start)
            distance = np.minimum(distance, np.linalg.norm(pixels - nearest, axis=2))
    return (255 * ((distance - width / 2) * side / 140 + 0.5).clip(0, 1)).round().astype(np.uint8)


def add_form_line(image, polyline):
    return np.minimum(image, render_polylines([polyline], width=1.5))


def add_noise(image):
    # RandomState, unlike Generator, guarantees the same stream in every NumPy version.
    return (30 + 0.75 * image + np.random.RandomState(0).normal(0, 4, image.shape)).clip(0, 255).astype(np.uint8)


def add_distant_noise(image):
    padded = np.pad(image, 50, constant_values=255)
    padded[12:15, 20:23] = 0
    return padded


CLEAN = render_polylines(STROKES)
INPUTS = {
    "clean": lambda: CLEAN,
    "inverted": lambda: ~CLEAN,
    "low_contrast": lambda: CLEAN // 8 + 200,
    "shaded": lambda: (CLEAN * np.linspace(0.45, 1, 140)).astype(np.uint8),
    "noisy": lambda: add_noise(CLEAN),
    "binary": lambda: np.where(CLEAN > 127, 255, 0).astype(np.uint8),
    "distant_noise": lambda: add_distant_noise(CLEAN),
    "boxed": lambda: add_form_line(CLEAN, ((-10, -10), (110, -10), (110, 110), (-10, 110), (-10, -10))),
    "ruled": lambda: add_form_line(CLEAN, ((-30, 87), (130, 89))),
    "large": lambda: CLEAN.repeat(9, axis=0).repeat(9, axis=1),
    "wide_margin": lambda: np.pad(CLEAN, ((900, 200), (100, 1500)), constant_values=255),
    "tight_crop": lambda: CLEAN[22:116, 24:118],
    "tiny": lambda: render_polylines(STROKES, side=24, width=7),
    "narrow": lambda: CLEAN[:, ::3],
    "horizontal_line": lambda: render_polylines([((0, 52), (50, 48), (100, 51))]),
    "strokes": lambda: draw_strokes(STROKES),
    "strokes_two_taps": lambda: draw_strokes([[(5, 0)], [(5, 9)]]),
}
CASES = [*((name, 64) for name in INPUTS), ("clean", 48), ("clean", 96), ("strokes", 27)]


@pytest.mark.parametrize(("name", "size"), CASES)
def test_normalized_image_matches_golden(name, size):
    with np.load(GOLDEN_PATH) as golden:
        expected = golden[f"{name}-{size}"]
    actual = normalize_image(INPUTS[name](), size)
    assert (actual.dtype, actual.shape) == (np.uint8, (size, size))
    np.testing.assert_allclose(actual.astype(int), expected.astype(int), rtol=0, atol=TOLERANCE)
