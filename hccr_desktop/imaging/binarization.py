"""Foreground extraction that is robust to polarity, uneven lighting and low contrast."""

import cv2
import numpy as np
from numpy.typing import NDArray

from ..arrays import GrayImage

INK_THRESHOLD = 56
MIN_CONTRAST = 9  # In gray levels. Lower contrast is treated as paper texture.
_MAX_SHADOW_DARKNESS = 64
_LEVELS = np.arange(256, dtype=np.float32)


def is_light_on_dark(gray: GrayImage) -> bool:
    """Compare the deviations above and below the local median, which follows shadows but not strokes."""
    local_median = cv2.medianBlur(cv2.resize(gray, (12, 12), interpolation=cv2.INTER_NEAREST_EXACT), 9)
    background = cv2.resize(local_median, gray.shape[::-1])
    return cv2.norm(cv2.subtract(gray, background)) > cv2.norm(cv2.subtract(background, gray))


def subtract_background(dark_on_light: GrayImage, window: int) -> GrayImage:
    """Return each pixel's darkness relative to the local background. `window` must exceed the stroke width."""
    background = cv2.morphologyEx(dark_on_light, cv2.MORPH_CLOSE, np.ones((window | 1,) * 2, np.uint8))
    # Shadows are multiplicative, hence the division. The lower bound limits noise amplification in black regions.
    return np.asarray(
        cv2.divide(cv2.subtract(background, dark_on_light), np.maximum(background, 96), scale=255), np.uint8
    )


def compute_cumulative_histogram(darkness: GrayImage) -> NDArray[np.float64]:
    return np.asarray(cv2.calcHist([darkness], [0], None, [256], [0, 256]).ravel().cumsum(dtype=np.float64))


def estimate_noise_threshold(cumulative_histogram: NDArray[np.float64]) -> int:
    """Return the darkness above which a pixel is foreground."""
    # Closing follows the noise's upper envelope, so the darkness of background pixels measures the noise amplitude.
    noise_level = int(cumulative_histogram.searchsorted(0.25 * cumulative_histogram[-1]))
    return min(2 * noise_level, noise_level + 48) + MIN_CONTRAST


def extract_foreground(dark_on_light: GrayImage) -> GrayImage | None:
    """Return an image with background 0 and full-strength ink 255, or None if there is no foreground."""
    darkness = subtract_background(dark_on_light, max(dark_on_light.shape) // 3)
    cumulative_histogram = compute_cumulative_histogram(darkness)
    noise_threshold = estimate_noise_threshold(cumulative_histogram)
    if noise_threshold > 254 or cumulative_histogram[noise_threshold] == darkness.size:
        return None
    ink_level = int(
        cumulative_histogram.searchsorted(0.1 * cumulative_histogram[noise_threshold] + 0.9 * darkness.size)
    )
    if ink_level < _MAX_SHADOW_DARKNESS and not _has_edges(darkness, ink_level):
        return None
    black_level = max(0.75 * (noise_threshold - MIN_CONTRAST) + 3, 0.08 * ink_level)
    lookup_table = np.minimum(np.maximum(_LEVELS - black_level, 0) * (255 / (ink_level - black_level)), 255).astype(
        np.uint8
    )
    return np.asarray(cv2.LUT(darkness, lookup_table), np.uint8)


def _has_edges(darkness: GrayImage, ink_level: int) -> bool:
    """Distinguish faint ink from vignetting, which has a similar darkness but a much smaller gradient."""
    kernel = np.ones((max(max(darkness.shape) // 32, 5),) * 2, np.uint8)
    return bool(cv2.morphologyEx(cv2.blur(darkness, (3, 3)), cv2.MORPH_GRADIENT, kernel).max() > 0.4 * ink_level)
