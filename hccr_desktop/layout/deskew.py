"""Estimation of a page's skew and slight perspective distortion from the projection profiles of its printed lines."""

from itertools import product

import numpy as np
from numpy.typing import NDArray

from ..arrays import Float64Array

_MAX_SLOPE = 0.12  # About 7 degrees.
_MAX_CONVERGENCE = 0.06
_POINT_COUNT = 24_000


def estimate_deskew_transform(foreground: NDArray[np.bool_]) -> tuple[Float64Array, tuple[int, int]]:
    """Return the homography that makes the lines horizontal and vertical, and the output's (width, height)."""
    height, width = foreground.shape
    pixel_indices = np.flatnonzero(foreground)
    rng = np.random.default_rng(0)
    sampled_indices = pixel_indices[rng.integers(len(pixel_indices), size=_POINT_COUNT)]
    # Without sub-pixel jitter, integer coordinates would give the sharpest profile at zero skew on every page.
    ys, xs = np.divmod(sampled_indices, width) + rng.uniform(-0.5, 0.5, (2, _POINT_COUNT))
    center, radius = np.array([xs.mean(), ys.mean()]), max(height, width) / 2
    xs, ys = (xs - center[0]).astype(np.float32), (ys - center[1]).astype(np.float32)
    row_slope, row_convergence = _fit_line_family(xs, ys, radius)
    column_slope, column_convergence = _fit_line_family(ys, xs, radius)
    # The homography's last row maps the vanishing points of both line families to infinity.
    vanishing_line = np.linalg.solve(
        [[1, row_slope], [column_slope, 1]], [row_convergence / radius, column_convergence / radius]
    )
    homography = np.array([[1, -column_slope, 0], [-row_slope, 1, 0], [*vanishing_line, 1]]) @ _make_translation(
        -center
    )
    corners = apply_homography(np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float64), homography)
    output_width, output_height = np.ptp(corners, axis=0).astype(int).tolist()
    return _make_translation(8 - corners.min(axis=0)) @ homography, (output_width + 16, output_height + 16)


def apply_homography(points: Float64Array, homography: Float64Array) -> Float64Array:
    homogeneous = points @ homography[:, :2].T + homography[:, 2]
    return np.asarray(homogeneous[..., :2] / homogeneous[..., 2:])


def _make_translation(offset: Float64Array) -> Float64Array:
    return np.array([[1, 0, offset[0]], [0, 1, offset[1]], [0, 0, 1]])


def _fit_line_family(xs: NDArray[np.float32], ys: NDArray[np.float32], radius: float) -> tuple[float, float]:
    """Return the (slope, convergence) of the near-horizontal lines along which the points project most sharply.

    The search is a coarse grid, then local refinement. Swap `xs` and `ys` to fit near-vertical lines.
    """

    def measure_sharpness(family: tuple[float, float], bin_width: float, point_count: int) -> float:
        slope, convergence = family
        x, y = xs[:point_count], ys[:point_count]
        intercepts = (y - slope * x) / (bin_width + bin_width * convergence / radius * x)
        profile = np.bincount((intercepts + 3 * radius / bin_width).astype(np.intp))
        gradient = profile[2:] - profile[:-2]
        # Fewer than two lines do not determine `convergence`. The penalty then selects 0.
        return float(gradient @ gradient) * (1 - 0.5 * abs(convergence))

    slopes = np.linspace(-_MAX_SLOPE, _MAX_SLOPE, 49).tolist()
    convergences = np.linspace(-_MAX_CONVERGENCE, _MAX_CONVERGENCE, 13).tolist()
    best = max(
        product(slopes, convergences), key=lambda family: measure_sharpness(family, max(radius / 200, 1.5), 6000)
    )
    for step_size, bin_width in ((0.004, 3.0), (0.002, 2.0), (0.001, 1.0), (0.0005, 1.0), (0.00025, 1.0)):
        candidates = [
            (best[0] + step_size * slope_steps, best[1] + step_size * convergence_steps)
            for slope_steps, convergence_steps in product((0, -0.5, 0.5, -1, 1), (0, -1, 1, -2, 2))
        ]
        best = max(candidates, key=lambda family: measure_sharpness(family, bin_width, len(xs)))
    return best
