"""Test-time augmentation. A strided network is sensitive to one-pixel shifts, so averaging over shifts helps."""

from collections.abc import Callable

import numpy as np

from ..arrays import Float32Array, GrayImage

# In logits. About 5% of characters have a top-2 margin below this.
_MARGIN_THRESHOLD = 0.8


def predict_with_tta(compute_logits: Callable[[GrayImage], Float32Array], images: GrayImage) -> Float32Array:
    """Return the logits of `images`. Where the top-2 margin is small, average them with two diagonal shifts'."""
    logits = compute_logits(images)
    rows, best_columns = np.arange(len(logits)), logits.argmax(axis=1)
    best_logits = logits[rows, best_columns]
    logits[rows, best_columns] = -np.inf
    ambiguous_rows = np.flatnonzero(logits.max(axis=1) > best_logits - _MARGIN_THRESHOLD)
    logits[rows, best_columns] = best_logits
    if count := len(ambiguous_rows):
        shifted = np.zeros((2 * count, *images.shape[1:]), np.uint8)
        shifted[:count, :-1, :-1] = images[ambiguous_rows, 1:, 1:]
        shifted[count:, 1:, 1:] = images[ambiguous_rows, :-1, :-1]
        shifted_logits = compute_logits(shifted)
        logits[ambiguous_rows] = (logits[ambiguous_rows] + shifted_logits[:count] + shifted_logits[count:]) / 3
    return logits
