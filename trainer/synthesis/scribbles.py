"""Random scribbles, which train the network to give non-characters a low confidence."""

import numpy as np

from hccr_desktop.datasets.samples import Trajectory

from .symbol_templates import smooth_polyline

# The target of every non-character.
OUTLIER_LABEL = -1


def generate_scribble(rng: np.random.Generator) -> Trajectory:
    """Return zigzags, loops or a random walk. A single bend is never generated: it would resemble punctuation."""
    stroke_count = int(rng.integers(1, 7))
    kind = rng.random()
    strokes = []
    for _ in range(stroke_count):
        point_count = int(rng.integers(2, 7) + rng.integers(4, 14) // stroke_count)
        if kind < 0.6:
            points = rng.random((point_count, 2))
        else:
            headings = (
                rng.uniform(0, 7) + rng.normal(rng.normal(0, 0.5), rng.uniform(0.5, 1.6), 3 * point_count).cumsum()
            )
            steps = np.stack([np.cos(headings), np.sin(headings)], axis=1) * rng.uniform(
                0.02, 0.2, (3 * point_count, 1)
            )
            points = rng.random(2) + steps.cumsum(axis=0)
        strokes.append(smooth_polyline(points) if 0.3 < kind < 0.7 else points)
    return Trajectory.from_strokes(strokes)
