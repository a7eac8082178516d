"""Character normalization, version 1. Callers reach it through a model's `Preprocessor`.

Models are trained on its output, so a change to the pixels needs a new version in `preprocessor.NORMALIZERS`.
"""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from ..arrays import GrayImage
from .binarization import INK_THRESHOLD, extract_foreground, is_light_on_dark
from .line_removal import remove_form_lines
from .localization import find_character_bbox
from .resizing import downscale_image

NORMALIZATION_VERSION = 1
_WORKING_SIDE = 256
_MIN_COMPONENT_SIDE = 5
_FILL_FRACTION = 15 / 16
_EQUALIZATION_WEIGHT = 0.5


def normalize_image(gray: GrayImage, size: int) -> GrayImage | None:
    """Return the character as light ink on a black square of side `size`, or None for a blank image."""
    ink = crop_foreground(gray)
    return None if ink is None else _resample_to_square(ink, size)


def crop_foreground(gray: GrayImage) -> GrayImage | None:
    """Return the character's ink, light on black, cropped to its box and at most `_WORKING_SIDE` pixels on a side."""
    if gray.size == 0:
        return None
    light_on_dark = None
    while True:
        factor = math.ceil(max(gray.shape) / _WORKING_SIDE)
        downscaled = downscale_image(gray, factor)
        if light_on_dark is None:
            light_on_dark = is_light_on_dark(downscaled)
        ink = extract_foreground(~downscaled if light_on_dark else downscaled)
        box = None if ink is None else find_character_bbox(ink, math.ceil(_MIN_COMPONENT_SIDE / factor))
        if ink is None or box is None:
            return None
        if factor == 1 or box.side > _WORKING_SIDE // 4:
            handwriting = remove_form_lines(ink, box)
            if handwriting is not None and (inner_box := find_character_bbox(handwriting, _MIN_COMPONENT_SIDE)):
                return _restore_contrast(inner_box.expand_box(1).crop_image(handwriting))
            return box.expand_box(1).crop_image(ink)
        # Downscaling left too few pixels of a small character in a wide margin, so repeat on a crop around it.
        left, top, right, bottom = box.expand_box(box.side // 4 + 2)
        gray = gray[top * factor : bottom * factor, left * factor : right * factor]


def _restore_contrast(ink: GrayImage) -> GrayImage:
    """Rescale the intensity, which black form lines may have set too low for lighter handwriting."""
    return np.asarray(cv2.convertScaleAbs(ink, alpha=255 / np.percentile(ink[ink > INK_THRESHOLD], 85)), np.uint8)


def _resample_to_square(ink: GrayImage, size: int) -> GrayImage:
    pixels = ink.astype(np.float32)
    height, width = ink.shape
    aspect_ratio = min(height, width) / max(height, width)
    # Move the aspect ratio toward 1, but keep 日 narrower than 曰, and 一 a line.
    long_span, short_span = _FILL_FRACTION * size, _FILL_FRACTION * size * min(aspect_ratio**0.4, 2 * aspect_ratio)
    row_matrix = _build_resampling_matrix(pixels.sum(axis=1), long_span if height >= width else short_span, size)
    column_matrix = _build_resampling_matrix(pixels.sum(axis=0), short_span if height >= width else long_span, size)
    # Multiply in blocks of rows: a larger product starts BLAS threads, which busy-wait on cores that inference needs.
    resampled = row_matrix.reshape(-1, math.gcd(size, 4), height) @ pixels @ np.ascontiguousarray(column_matrix.T)
    return np.asarray(cv2.convertScaleAbs(resampled.reshape(size, size)), np.uint8)


def _build_resampling_matrix(profile: NDArray[np.float32], span: float, size: int) -> NDArray[np.float32]:
    """Return the matrix that maps one axis to the central `span` of `size` pixels.

    Density equalization widens the intervals where `profile` is high, so one long stroke does not compress the rest.
    """
    pixel_count = len(profile)
    smoothed = cv2.blur(profile[None], (pixel_count // 4 | 1, 1), borderType=cv2.BORDER_REFLECT)[0]
    widths = smoothed * (_EQUALIZATION_WEIGHT * span / smoothed.sum()) + (1 - _EQUALIZATION_WEIGHT) * span / pixel_count
    edges = np.zeros(pixel_count + 1, np.float32)
    widths.cumsum(out=edges[1:])
    # A box filter one pixel wide in the coarser grid averages when downscaling and interpolates when upscaling.
    filter_width = max(1.0, span / pixel_count)
    starts = (np.arange(size, dtype=np.float32) + (1 - filter_width - size + span) / 2) / filter_width
    coverage = edges / filter_width - starts[:, None]
    coverage.clip(0, 1, out=coverage)
    return np.asarray(cv2.subtract(coverage[:, 1:], coverage[:, :-1]), np.float32)
