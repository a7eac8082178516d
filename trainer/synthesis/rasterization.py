"""The compiled inner loops of ink simulation: trajectory distortion and stroke rasterization.

A path is a float32 array with rows of (x, y, stroke index). All random numbers come from the caller, as `noise`.
"""

import math

import numpy as np
from numba import njit
from numpy.typing import NDArray

from hccr_desktop.arrays import Float32Array


@njit(cache=True)
def normalize_trajectory(points: NDArray[np.int16]) -> Float32Array:
    """Convert .pot points to a path that is centered on the origin, with a longer side of 1."""
    path = np.empty((len(points), 3), np.float32)
    count = stroke = 0
    for index in range(len(points)):
        if points[index, 0] == -1 and points[index, 1] == 0:
            stroke += 1
        else:
            path[count, 0], path[count, 1], path[count, 2] = points[index, 0], points[index, 1], stroke
            count += 1
    path = path[:count]
    if count:
        left, right, top, bottom = path[:, 0].min(), path[:, 0].max(), path[:, 1].min(), path[:, 1].max()
        side = max(float(right - left), float(bottom - top), 1.0)
        path[:, 0] = (path[:, 0] - (left + right) / 2) / side
        path[:, 1] = (path[:, 1] - (top + bottom) / 2) / side
    return path


@njit(cache=True, fastmath=True)
def distort_trajectory(path: Float32Array, strength: float, jitter: float, noise: Float32Array) -> Float32Array:
    """Perturb each stroke, then shear, stretch and warp the whole. `noise` has 16 + 6 * len(path) normal values."""
    distorted = path.copy()
    rotation, shear_x, shear_y = 0.06 * strength * noise[0], 0.11 * strength * noise[1], 0.05 * strength * noise[2]
    stretch = math.exp(0.17 * strength * noise[3])
    ripple = 0.016 * strength
    start = 0
    while start < len(path):
        end = start
        while end < len(path) and path[end, 2] == path[start, 2]:
            end += 1
        center_x, center_y = path[start:end, 0].mean(), path[start:end, 1].mean()
        stroke_noise = noise[16 + 6 * start + 2 : 16 + 6 * start + 6] * strength
        stroke_scale, stroke_rotation = 1 + 0.045 * stroke_noise[2], 0.03 * stroke_noise[3]
        for index in range(start, end):
            dx, dy = path[index, 0] - center_x, path[index, 1] - center_y
            x = (
                center_x
                + stroke_scale * dx
                - stroke_rotation * dy
                + 0.011 * stroke_noise[0]
                + jitter * noise[16 + 6 * index]
            )
            y = (
                center_y
                + stroke_scale * dy
                + stroke_rotation * dx
                + 0.011 * stroke_noise[1]
                + jitter * noise[16 + 6 * index + 1]
            )
            x, y = (
                x + ripple * (noise[4] * math.sin(5 * x + 3 * noise[5]) + noise[6] * math.sin(4 * y + 3 * noise[7])),
                y + ripple * (noise[8] * math.sin(5 * y + 3 * noise[9]) + noise[10] * math.sin(4 * x + 3 * noise[11])),
            )
            x, y = x + 0.1 * strength * noise[12] * x * y, y + 0.1 * strength * noise[13] * x * y
            distorted[index, 0] = stretch * (x + (shear_x - rotation) * y)
            distorted[index, 1] = y + (rotation + shear_y) * x
        start = end
    return distorted


@njit(cache=True, fastmath=True)
def rasterize_strokes(
    path: Float32Array,
    densities: Float32Array,
    side: float,
    width: float,
    softness: float,
    unevenness: float,
    noise: Float32Array,
) -> Float32Array:
    """Return ink from 0 to 1, with a longer side of `side` pixels plus a margin.

    `densities` is the mean ink density at each point. `noise` has 2 * len(path) normal values.
    """
    left, top = path[:, 0].min(), path[:, 1].min()
    extent_x, extent_y = path[:, 0].max() - left, path[:, 1].max() - top
    scale = side / max(float(extent_x), float(extent_y), 1e-3)
    xs, ys = (path[:, 0] - left) * scale, (path[:, 1] - top) * scale

    pressure = np.empty(len(path), np.float32)
    max_density = min(max(densities.max(), 1e-3), 1.0)
    length, pressure_noise, dropout_noise = 1.0, 0.0, 0.0
    for index in range(len(path)):
        mean, correlation = densities[index] / max_density, 0.0
        if index and path[index, 2] == path[index - 1, 2]:
            step = math.hypot(xs[index] - xs[index - 1], ys[index] - ys[index - 1])
            length += step * min(mean, 1.0)
            correlation = math.exp(-step / (0.45 * side))
        innovation = math.sqrt(1 - correlation * correlation)
        pressure_noise, dropout_noise = (
            correlation * pressure_noise + innovation * noise[2 * index],
            correlation * dropout_noise + innovation * noise[2 * index + 1],
        )
        # A mean density near 0.5 usually means that the line is either present or absent, so its variance is highest.
        mean += 1.1 * dropout_noise * max(mean * (0.95 - mean), 0.0)
        pressure[index] = min(max(mean * max(1 + unevenness * pressure_noise, 0.4), 0.0), 1.5)

    # Limit the pen width by the total stroke length, so that dense characters do not become solid blobs.
    width = min(width, max(0.52 * side * side / length, 1.0))
    margin = width + softness + 3
    ink = np.zeros((int(extent_y * scale + 2 * margin), int(extent_x * scale + 2 * margin)), np.float32)
    for index in range(len(path)):
        next_index = index + 1 if index + 1 < len(path) and path[index + 1, 2] == path[index, 2] else index
        if next_index == index and index > 0 and path[index - 1, 2] == path[index, 2]:
            continue
        if max(pressure[index], pressure[next_index]) > 0.2:
            start = (xs[index] + margin, ys[index] + margin, pressure[index])
            end = (xs[next_index] + margin, ys[next_index] + margin, pressure[next_index])
            _rasterize_segment(ink, start, end, width, softness)
    return ink


@njit(cache=True, fastmath=True, error_model="numpy")
def _rasterize_segment(
    ink: Float32Array, start: tuple[float, float, float], end: tuple[float, float, float], width: float, softness: float
) -> None:
    """`start` and `end` are (x, y, pressure). Pressure scales both the line's width and its darkness."""
    x0, y0, pressure0 = start
    dx, dy, pressure_change = end[0] - x0, end[1] - y0, end[2] - pressure0
    inverse_square = 1 / max(dx * dx + dy * dy, 1e-6)
    radius = 0.5 * width * (0.45 + 0.55 * max(pressure0, end[2])) + softness / 2
    for row in range(max(int(min(y0, y0 + dy) - radius), 0), min(int(max(y0, y0 + dy) + radius) + 1, ink.shape[0])):
        t_start, t_end = 0.0, 1.0
        if abs(dy) > 1e-3:
            t_start = min(max((row - radius - y0) / dy, 0.0), 1.0)
            t_end = min(max((row + radius - y0) / dy, 0.0), 1.0)
        x_min, x_max = x0 + min(t_start * dx, t_end * dx), x0 + max(t_start * dx, t_end * dx)
        for column in range(max(int(x_min - radius), 0), min(int(x_max + radius) + 1, ink.shape[1])):
            t = min(max(((column - x0) * dx + (row - y0) * dy) * inverse_square, 0.0), 1.0)
            distance = math.sqrt((column - x0 - t * dx) ** 2 + (row - y0 - t * dy) ** 2)
            pressure = pressure0 + t * pressure_change
            coverage = min((0.5 * width * (0.45 + 0.55 * pressure) - distance) / softness + 0.5, 1.0)
            ink[row, column] = max(ink[row, column], coverage * pressure / 1.5)
