"""Segmentation errors: two adjacent characters in one crop, or parts of both. A classifier must reject them."""

import numpy as np

from hccr_desktop.arrays import Float32Array, GrayImage


def draw_visible_fractions(rng: np.random.Generator) -> tuple[float, float]:
    """Return how much of each neighbour is in the crop. One part alone is not drawn: it is often a character."""
    kind, first, second = rng.random(), rng.uniform(0.4, 0.7), rng.uniform(0.4, 0.7)
    return (1.0, 1.0) if kind < 0.6 else (1.0, second) if kind < 0.73 else (first, 1.0 if kind < 0.86 else second)


def join_scans(
    first: GrayImage, second: GrayImage, fractions: tuple[float, float], rng: np.random.Generator
) -> GrayImage:
    """Both scans and the result are as `crop_foreground` gives them."""
    is_vertical = rng.random() < 0.12
    if is_vertical:
        first, second = first.T, second.T
    first = first[:, -max(round(fractions[0] * first.shape[1]), 1) :]
    second = second[:, : max(round(fractions[1] * second.shape[1]), 1)]
    side = max(len(first), len(second))
    second_left = max(first.shape[1] + round(side * rng.uniform(-0.08, 0.25)), 0)
    joined = np.zeros((side + side // 6, max(second_left + second.shape[1], first.shape[1])), np.uint8)
    for ink, left in ((first, 0), (second, second_left)):
        # Small marks sit low on the line.
        top = round((len(joined) - len(ink)) * rng.uniform(0.5 if 2 * len(ink) < side else 0.1, 0.9))
        target = joined[top : top + len(ink), left : left + ink.shape[1]]
        np.maximum(target, ink, out=target)
    return np.ascontiguousarray(joined.T) if is_vertical else joined


def join_paths(
    first: Float32Array, second: Float32Array, fractions: tuple[float, float], rng: np.random.Generator
) -> Float32Array:
    """Both paths and the result are as `normalize_trajectory` gives them."""
    if not (len(first) and len(second)):
        return first[:0]
    axis, parts, stroke_count = int(rng.random() < 0.12), [], 0.0
    for path, fraction, direction in zip((first, second), fractions, (-1, 1), strict=True):
        part = path * np.array((scale := rng.uniform(0.85, 1.1), scale, 1), np.float32)
        distances = direction * part[:, axis] - (direction * part[:, axis]).min()
        part[:, axis] = direction * (distances + rng.uniform(-0.02, 0.1))
        part[:, 1 - axis] += rng.normal(0, 0.05)
        is_visible = distances <= fraction * distances.max()
        # A stroke that leaves the crop and returns becomes two strokes.
        part[:, 2] += stroke_count + (~is_visible).cumsum()
        parts.append(part[is_visible])
        stroke_count = parts[-1][-1, 2] + 1
    joined = np.concatenate(parts)
    joined[:, :2] /= max(np.ptp(joined[:, :2], axis=0).max(), 1e-3)
    return joined
