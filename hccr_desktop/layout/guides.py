"""Measurement of the guide lines inside a sheet's cells: the cross of 田字格, and the diagonals of 米字格."""

import cv2
import numpy as np

from ..arrays import Float64Array, GrayImage

_NORMAL_OFFSETS = np.arange(-8, 9)  # In pixels, perpendicular to a guide.
# The cross, then the diagonals. Each guide is (start, end), in fractions of the cell's width and height.
_GUIDE_PAIRS = (
    (((0, 0.5), (1, 0.5)), ((0.5, 0), (0.5, 1))),
    (((0, 0), (1, 1)), ((1, 0), (0, 1))),
)


def measure_guides(cells: GrayImage, margin: int, noise_threshold: int) -> GrayImage:
    """Return an upper estimate of the guides' darkness at each pixel of a cell.

    `cells` is a stack of darkness images, with `margin` pixels around each cell.
    """
    size = np.array(cells.shape[:0:-1]) - 2 * margin
    guides = [np.zeros_like(cells[0])]
    for pair in _GUIDE_PAIRS:
        first, second = (
            _measure_guide(cells, margin + size * start, margin + size * end, noise_threshold) for start, end in pair
        )
        # Both lines are required: a single line is more likely the character 一, repeated in every cell.
        if first is not None and second is not None:
            guides += first, second
    return np.asarray(np.max(guides, axis=0), np.uint8)


def _measure_guide(cells: GrayImage, start: Float64Array, end: Float64Array, noise_threshold: int) -> GrayImage | None:
    """Return the darkness image of the guide from `start` to `end`, or None if under 60% of `cells` have that line."""
    length = float(np.linalg.norm(end - start))
    direction = (end - start) / length
    normal = np.array([-direction[1], direction[0]])
    distances = np.arange(0.06 * length, 0.94 * length)
    points = (start + distances[:, None, None] * direction + _NORMAL_OFFSETS[:, None] * normal).astype(np.float32)
    strips = np.stack([cv2.remap(cell, points[..., 0], points[..., 1], cv2.INTER_LINEAR) for cell in cells])

    peaks = strips[:, :, np.abs(_NORMAL_OFFSETS) <= 2].max(axis=2)
    is_isolated = strips[:, :, np.abs(_NORMAL_OFFSETS) >= 7].max(axis=2) <= np.maximum(noise_threshold, peaks // 4)
    is_line = is_isolated & (peaks > noise_threshold)
    # Only the ends are measured: a guide always extends to the cell's edge, and handwriting rarely does.
    is_near_edge = np.abs(distances / length - 0.5) > 0.3
    if (is_line[:, is_near_edge].sum(axis=1) >= 3).mean() < 0.6:
        return None

    cross_sections = strips[:, is_near_edge][is_line[:, is_near_edge]]
    profile = np.percentile(cross_sections, 88, axis=0)
    profile[profile <= max(noise_threshold, 0.1 * profile.max())] = 0
    rows, columns = np.indices(cells.shape[1:])
    signed_distances = (columns - start[0]) * normal[0] + (rows - start[1]) * normal[1]
    return np.asarray(np.interp(signed_distances, _NORMAL_OFFSETS, profile, 0, 0), np.uint8)
