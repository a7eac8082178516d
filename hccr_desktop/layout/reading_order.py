"""Assignment of rows, columns and a reading order to character boxes."""

from typing import Literal

import numpy as np

from ..arrays import Float64Array

ReadingOrder = Literal["rows", "columns"]


def sort_reading_order(boxes: Float64Array, order: ReadingOrder) -> list[tuple[int, int, int]]:
    """Return (index into `boxes`, row, column) in reading order. Rows and columns are 1-based, from the top left.

    `order="rows"` reads left to right, then top to bottom. `order="columns"` reads top to bottom, then right to left.
    """
    if not len(boxes):
        return []
    box_size = float(np.median((boxes[:, 2:] - boxes[:, :2]).max(axis=1)))
    xs, ys = ((boxes[:, :2] + boxes[:, 2:]) / 2).T
    main_axis, cross_axis = (xs, ys) if order == "rows" else (ys, xs)
    lines, positions = _cluster_lines(main_axis, cross_axis, box_size), _cluster_lines(cross_axis, main_axis, box_size)
    if len(set(zip(lines.tolist(), positions.tolist(), strict=True))) < len(boxes):
        # Duplicate (line, position) pairs mean that the boxes form no grid, so positions are ranked within each line.
        for line in range(lines.max() + 1):
            positions[lines == line] = main_axis[lines == line].argsort().argsort()
    rows, columns = (lines, positions) if order == "rows" else (positions, lines)
    sorted_indices = np.lexsort((main_axis, lines if order == "rows" else -lines)).tolist()
    return [(index, int(rows[index]) + 1, int(columns[index]) + 1) for index in sorted_indices]


def _cluster_lines(main_axis: Float64Array, cross_axis: Float64Array, box_size: float) -> np.ndarray:
    """Return the line index of each box center, for lines that run along `main_axis`.

    The lines' common slope is estimated first, because pages without cells are not deskewed.
    """

    def measure_dispersion(slope: float) -> float:
        gaps = np.diff(np.sort(cross_axis - slope * main_axis))
        return float(np.minimum(gaps, box_size / 2).sum() + abs(slope) * box_size)

    intercepts = cross_axis - min(np.linspace(-0.12, 0.12, 49).tolist(), key=measure_dispersion) * main_axis
    sort_order = intercepts.argsort()
    line_indices = np.empty(len(intercepts), int)
    line_indices[sort_order] = np.concatenate([[0], (np.diff(intercepts[sort_order]) > 0.45 * box_size).cumsum()])
    return line_indices
