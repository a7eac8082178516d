"""Extracting a component from cursive handwriting by alignment, and transferring it to another character.

Paths are as in `rasterization`: rows of (x, y, stroke index).
"""

import math

import numpy as np
from numba import njit

from hccr_desktop.arrays import Float32Array

_SPACING = 0.06
_MAX_POINTS = 400
# Columns of a resampled path. _SOURCE_INDEX is a fractional index into the original path. _STROKE is the stroke index,
# plus 0.5 while the pen is up.
_X, _Y, _DX, _DY, _SOURCE_INDEX, _STROKE = range(6)


@njit(cache=True, fastmath=True)
def resample_path(path: Float32Array) -> Float32Array:
    """Return evenly spaced points along `path`, including its pen-up moves."""
    lengths = np.hypot(path[1:, 0] - path[:-1, 0], path[1:, 1] - path[:-1, 1])
    spacing = max(_SPACING, lengths.sum() / _MAX_POINTS)
    points = np.empty((_MAX_POINTS + 2 * len(path), 6), np.float32)
    count, next_offset = 0, 0.0
    for index, length in enumerate(lengths):
        x, y, stroke = path[index]
        dx, dy = path[index + 1, 0] - x, path[index + 1, 1] - y
        is_pen_up = path[index + 1, 2] != stroke
        # Every stroke and every pen-up move gets at least one point.
        if is_pen_up or index == 0 or path[index - 1, 2] != stroke:
            next_offset = min(spacing, length) / 2
        length = max(length, 1e-4)
        while next_offset <= length:
            fraction = next_offset / length
            points[count] = (
                x + fraction * dx,
                y + fraction * dy,
                dx / length,
                dy / length,
                index + fraction,
                stroke + is_pen_up / 2,
            )
            count += 1
            next_offset += spacing
        next_offset -= length
    return points[:count].copy()


@njit(cache=True, fastmath=True)
def _compute_moments(points: Float32Array) -> tuple[Float32Array, Float32Array]:
    """Return the mean and the standard deviation of the pen-down points on each axis. The deviation has a floor."""
    sums, count = np.zeros((2, 2), np.float32), 1e-6
    for point in points:
        if point[_STROKE] % 1 == 0:
            count += 1
            for axis in (_X, _Y):
                sums[0, axis] += point[axis]
                sums[1, axis] += point[axis] ** 2
    sums /= np.float32(count)
    return sums[0], np.sqrt(sums[1] - sums[0] ** 2 + np.float32(0.035**2))


@njit(cache=True, fastmath=True)
def _align_with_dtw(written: Float32Array, template: Float32Array) -> tuple[Float32Array, Float32Array]:
    """Return, for each point of `written`, the index of the matching template stroke and the alignment cost."""
    row_count, column_count = len(written), len(template)
    cumulative_costs = np.full((row_count + 1, column_count + 1), 1e9, np.float32)
    cumulative_costs[0, 0] = 0
    local_costs = np.empty((row_count, column_count), np.float32)
    x, y, dx, dy, _, stroke = np.ascontiguousarray(template.T)
    is_template_pen_up = stroke % 1 * 2
    for row in range(row_count):
        point = written[row]
        # Ink along a template's pen-up move is a common ligature. Lifting the pen within a template stroke is rare.
        base_cost, pen_up_cost = (0.3, -0.3) if point[_STROKE] % 1 else (0.0, 0.08)
        middle = row * column_count // row_count
        first, last = max(middle - column_count // 4 - 2, 0), min(middle + column_count // 4 + 3, column_count)
        for column in range(first, last):
            distance = math.sqrt((point[_X] - x[column]) ** 2 + (point[_Y] - y[column]) ** 2)
            direction_cost = 1 - point[_DX] * dx[column] - point[_DY] * dy[column]
            local_costs[row, column] = (
                2 * distance + 0.25 * direction_cost + base_cost + pen_up_cost * is_template_pen_up[column]
            )
        for column in range(first, last):
            stretched = min(cumulative_costs[row, column + 1], cumulative_costs[row + 1, column]) + 0.03
            cumulative_costs[row + 1, column + 1] = local_costs[row, column] + min(
                cumulative_costs[row, column], stretched
            )
    strokes, costs = np.zeros(row_count, np.float32), np.zeros(row_count, np.float32)
    row, column = row_count - 1, column_count - 1
    while row >= 0 and column >= 0:
        strokes[row] = stroke[column]
        costs[row] += local_costs[row, column]
        diagonal, up, left = (
            cumulative_costs[row, column],
            cumulative_costs[row, column + 1] + 0.03,
            cumulative_costs[row + 1, column] + 0.03,
        )
        if diagonal <= min(up, left):
            row, column = row - 1, column - 1
        elif up <= left:
            row -= 1
        else:
            column -= 1
    return strokes, costs


@njit(cache=True, fastmath=True)
def _select_strokes(points: Float32Array, first: int, count: int) -> Float32Array:
    strokes = points[:, _STROKE]
    return points[np.searchsorted(strokes, first) : np.searchsorted(strokes, first + count - 0.75)]


@njit(cache=True, fastmath=True)
def transfer_component(
    path: Float32Array, donor: Float32Array, donor_first: int, target: Float32Array, target_first: int, count: int
) -> tuple[Float32Array, float, int, int]:
    """Extract `count` strokes from the handwritten `path`, and move them to their position in another character.

    `donor` and `target` are the resampled templates of the two characters. Return the component, its mean alignment
    cost, and for each of its two ends 1 if the cut went through a stroke, else 0.
    """
    points = resample_path(path)
    if len(points) < 2:
        return path[:0].copy(), 9.0, 0, 0
    (center, deviation), (donor_center, donor_deviation) = _compute_moments(points), _compute_moments(donor)
    path = path.copy()
    for array in (path, points):
        for axis in (_X, _Y):
            array[:, axis] = (array[:, axis] - center[axis]) * donor_deviation[axis] / deviation[axis] + donor_center[
                axis
            ]
    strokes, costs = _align_with_dtw(points, donor)
    is_in_component = (strokes >= donor_first) & (strokes <= donor_first + count - 1) & (points[:, _STROKE] % 1 == 0)
    if not is_in_component.any():
        return path[:0].copy(), 9.0, 0, 0
    first, last = np.flatnonzero(is_in_component)[0], np.flatnonzero(is_in_component)[-1]
    start, cut_start = _find_component_end(points, first, -1, len(path))
    end, cut_end = _find_component_end(points, last, 1, len(path))
    component = path[int(start) : math.ceil(end) + 1].copy()
    if len(component) > 1:
        head, tail = _interpolate_point(path, start), _interpolate_point(path, end)
        component[0, :2], component[-1, :2] = head, tail

    center, deviation = _compute_moments(points[first : last + 1])
    source_center, source_deviation = _compute_moments(_select_strokes(donor, donor_first, count))
    target_center, target_deviation = _compute_moments(_select_strokes(target, target_first, count))
    # Keep only part of the writer's deviation from the template: all of it would not fit the new neighbors.
    scale = target_deviation / (deviation**0.6 * source_deviation**0.4)
    for axis in (_X, _Y):
        shift = target_center[axis] + 0.3 * (center[axis] - source_center[axis])
        component[:, axis] = (component[:, axis] - center[axis]) * scale[axis] + shift
    return component, float(costs[first : last + 1].mean()), cut_start, cut_end


@njit(cache=True)
def _find_component_end(points: Float32Array, index: int, direction: int, point_count: int) -> tuple[float, int]:
    """Return the source index of the stroke's end and 0, if it is within two points; else that of `index` and 1."""
    for neighbor in (index + direction, index + 2 * direction, index + 3 * direction):
        if not 0 <= neighbor < len(points):
            return (0.0 if direction < 0 else point_count - 1.0), 0
        if points[neighbor, _STROKE] != points[index, _STROKE]:
            return float(int(points[neighbor, _SOURCE_INDEX]) + (direction < 0)), 0
    return float(points[index, _SOURCE_INDEX]), 1


@njit(cache=True)
def _interpolate_point(path: Float32Array, index: float) -> Float32Array:
    before, after = path[int(index), :2], path[math.ceil(index), :2]
    point: Float32Array = before + np.float32(index % 1) * (after - before)
    return point
