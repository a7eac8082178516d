"""Removal of a printed frame or ruled lines around one character.

Printed lines are straighter and more uniform than handwriting, which distinguishes them from 口, 日, 田 and 一.
"""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from ..arrays import GrayImage
from .binarization import INK_THRESHOLD
from .geometry import Box

_MIN_SIDE = 32
_MAX_SLOPE = 0.07
_MAX_RESIDUAL = 0.3  # Standard deviation from a straight line, in pixels per 100 pixels of length.
_MAX_THICKNESS = 0.03  # Relative to a frame's side. Font and canvas strokes are thicker.


class _Line(NamedTuple):
    """A nearly horizontal line that spans the image. A vertical line is a `_Line` of the transposed image."""

    rows: NDArray[np.float64]  # The y of its center in each column.
    thickness: float


def remove_form_lines(ink: GrayImage, box: Box) -> GrayImage | None:
    """Return `ink` without its form lines, or None if it has none or only those. `box` bounds all of its ink."""
    if box.side < _MIN_SIDE:
        return None
    margin_x, margin_y = ink.shape[1] - (box.right - box.left), ink.shape[0] - (box.bottom - box.top)
    # In a tight crop, an edge-to-edge line is a stroke, unless there are lines in both directions, as in a grid.
    is_tight = max(margin_x, margin_y) <= 4
    horizontal = [] if margin_x or (is_tight and margin_y) else _find_ruled_lines(ink)
    vertical = [] if margin_y or (is_tight and not horizontal) else _find_ruled_lines(ink.T)
    if vertical or (horizontal and not is_tight):
        remainder = _erase_lines(ink, horizontal, vertical)
        return remainder if np.count_nonzero(remainder > INK_THRESHOLD) > box.side // 2 else None
    return _remove_frame(box.crop_image(ink))


def _find_ruled_lines(ink: GrayImage) -> list[_Line]:
    """Return the lines that cross both side edges at full thickness. A stroke in a tight crop only touches them."""
    left_centers = _find_run_centers(ink[:, 0])
    right_centers = _find_run_centers(ink[:, -1]) if left_centers else []
    pairs = [
        (left_y, right_y)
        for left_y in left_centers
        for right_y in right_centers
        if abs(left_y - right_y) < _MAX_SLOPE * ink.shape[1]
    ]
    lines = (_fit_line(ink, *pair, is_ruled_line=True) for pair in pairs[:8])
    return [line for line in lines if line and line.thickness < 1.4 * _MAX_THICKNESS * ink.shape[1]]


def _find_run_centers(column: GrayImage) -> list[float]:
    """Return the center of each run of ink that is shorter than a fifth of `column`."""
    mask = np.zeros(len(column) + 2, bool)
    mask[1:-1] = column > INK_THRESHOLD
    edges = (mask[1:] != mask[:-1]).nonzero()[0].tolist()
    return [
        (start + end - 1) / 2
        for start, end in zip(edges[::2], edges[1::2], strict=True)
        if end - start < len(column) / 5
    ]


def _remove_frame(ink: GrayImage) -> GrayImage | None:
    """`ink` is cropped to the bounding box of the frame and of any handwriting that crosses it."""
    rows = _find_frame_rows(ink)
    columns = rows and _find_frame_rows(np.ascontiguousarray(ink.T))
    if not (rows and columns):
        return None
    framed = ink[rows, columns]
    horizontal = _find_frame_sides(framed)
    vertical = _find_frame_sides(framed.T) if len(horizontal) == 2 else []
    if len(horizontal) + len(vertical) < 4:
        return None
    interior = _erase_lines(framed, horizontal, vertical)
    for (first, last), view in ((horizontal, interior), (vertical, interior.T)):
        row_indices = np.arange(len(view))[:, None]
        view[(row_indices < first.rows + first.thickness) | (row_indices > last.rows - last.thickness)] = 0
    mask = (interior > INK_THRESHOLD).view(np.uint8)
    _, _, width, height = cv2.boundingRect(mask)
    thickness, side = max(line.thickness for line in (*horizontal, *vertical)), min(framed.shape)
    # The bars of 日 and 田 span the whole frame.
    if (
        max(width, height) < 0.2 * side
        or max(width / framed.shape[1], height / framed.shape[0]) > 1 - 2 * (thickness + 3) / side
    ):
        return None
    contour_length = sum(
        cv2.arcLength(contour, True) for contour in cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
    )
    stroke_width = 2 * int(interior.sum()) / 255 / max(contour_length, 1)
    if thickness >= max(_MAX_THICKNESS * side, 0.7 * stroke_width):
        return None
    horizontal = [_translate_line(line, rows.start, columns, ink.shape[1]) for line in horizontal]
    return _erase_lines(ink, horizontal, [_translate_line(line, columns.start, rows, len(ink)) for line in vertical])


def _find_frame_rows(ink: GrayImage) -> slice | None:
    """Return the rows from the first nearly horizontal line to the last, if both are long and far apart."""
    height, width = ink.shape
    radius = height // 24 + 1
    dilated = cv2.dilate((ink > INK_THRESHOLD).view(np.uint8), np.ones((2 * radius + 1, 1), np.uint8))
    line_rows = np.flatnonzero(dilated[:, width // 5 : width - width // 5].all(axis=1))
    if not len(line_rows) or line_rows[-1] - line_rows[0] < max(0.7 * height, _MIN_SIDE // 2):
        return None
    # A sloped line extends beyond the rows that are within `radius` of all its points.
    return slice(max(int(line_rows[0]) - radius, 0), min(int(line_rows[-1]) + radius + 1, height))


def _translate_line(line: _Line, offset_y: int, columns: slice, width: int) -> _Line:
    rows = np.full(width, np.inf)
    rows[columns] = line.rows + offset_y
    return _Line(rows, line.thickness)


def _find_frame_sides(ink: GrayImage) -> list[_Line]:
    """Return the top and bottom lines of a frame that fills the image."""
    height, width = ink.shape
    columns = np.linspace(0, width - 1, 17).round().astype(int)[2:-2]
    crossings = [_find_run_centers(ink[:, column]) for column in columns]
    lines = []
    for end, edge in ((0, 0), (-1, height - 1)):
        rows = np.array([centers[end] if centers else edge for centers in crossings])
        # Use medians, because handwriting may occlude the line in some columns.
        slope = float(np.median((rows[6:] - rows[:-6]) / (columns[6:] - columns[:-6])))
        left_y = float(np.median(rows - slope * columns))
        if not (line := _fit_line(ink, left_y, left_y + slope * (width - 1), is_ruled_line=False)):
            break
        lines.append(line)
    return lines


def _fit_line(ink: GrayImage, left_y: float, right_y: float, is_ruled_line: bool) -> _Line | None:
    """Return the printed line that runs from near `left_y` to near `right_y`, or None."""
    height, width = ink.shape
    radius, columns = max(width // 40, 3) + 1, np.arange(width)
    rows = np.linspace(left_y, right_y, width).round().astype(int) + np.arange(-radius, radius + 1)[:, None]
    strip = (ink[rows.clip(0, height - 1), columns] * ((rows >= 0) & (rows < height))).astype(np.float32)
    column_sums = strip.sum(axis=0)
    is_isolated = (np.maximum(strip[0], strip[-1]) <= INK_THRESHOLD) & (column_sums > 0)
    # A frame's side is confirmed by the other three, so more of it may be occluded than of a ruled line.
    if is_isolated.mean() < (0.4 if is_ruled_line else 0.2):
        return None
    typical_sum = float(np.percentile(column_sums[is_isolated], 50 if is_ruled_line else 30))
    is_continuous = column_sums > 0.6 * typical_sum
    is_uniform = is_isolated & (np.abs(column_sums - typical_sum) < 0.25 * typical_sum)
    if (
        is_continuous.mean() < 0.9
        or is_uniform.sum() < (0.7 if is_ruled_line else 0.45) * is_isolated.sum()
        or (is_ruled_line and min(column_sums[[1, -2]]) < 0.8 * typical_sum)
    ):
        return None
    centers = (strip * rows).sum(axis=0)[is_uniform] / column_sums[is_uniform]
    fitted = np.polyval(np.polyfit(columns[is_uniform], centers, 1), columns)
    if np.std(fitted[is_uniform] - centers) > _MAX_RESIDUAL * max(width / 100, 1):
        return None
    return _Line(np.asarray(fitted, np.float64), typical_sum / float(np.median(strip.max(axis=0)[is_uniform])))


def _erase_lines(ink: GrayImage, horizontal: list[_Line], vertical: list[_Line]) -> GrayImage:
    """Keep the strokes that cross a line (by closing) or that run along it and are thicker (by opening)."""
    line_mask = np.zeros(ink.shape, bool)
    for lines, view in ((horizontal, line_mask), (vertical, line_mask.T)):
        for line in lines:
            view |= np.abs(np.arange(len(view))[:, None] - line.rows) <= 0.7 * line.thickness + 0.8
    off_lines = np.where(line_mask, np.uint8(0), ink)
    thickness = max(line.thickness for line in (*horizontal, *vertical))
    kernel_size = int(thickness) + 6 | 1
    crossing_strokes = cv2.morphologyEx(
        np.pad(off_lines, kernel_size), cv2.MORPH_CLOSE, np.ones((kernel_size, kernel_size), np.uint8)
    )
    thick_strokes = cv2.morphologyEx(
        np.pad(ink, kernel_size), cv2.MORPH_OPEN, np.ones((int(1.5 * thickness + 1.5) | 1,) * 2, np.uint8)
    )
    return np.asarray(
        np.minimum(
            np.maximum(crossing_strokes, thick_strokes)[kernel_size:-kernel_size, kernel_size:-kernel_size], ink
        ),
        np.uint8,
    )
