"""Softmax and top-k selection, in a few passes over the logits."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Float32Array, Int64Array
from .results import Candidate

_GROUP_COUNT = 256


def rank_candidates(logits: Float32Array, labels: Sequence[str], top: int) -> list[list[Candidate]]:
    """Return the `top` candidates of each row, best first. Overwrites `logits`."""
    columns = select_top_columns(logits, min(top, len(labels)))
    rows = np.arange(len(logits))[:, None]
    logits -= logits[rows, columns[:, :1]]
    odds = np.exp(logits, out=logits)
    confidences = odds[rows, columns] / odds.sum(axis=1, keepdims=True)
    return [
        [Candidate(labels[column], confidence) for column, confidence in zip(*row, strict=True)]
        for row in zip(columns.tolist(), confidences.tolist(), strict=True)
    ]


def select_top_columns(logits: Float32Array, top: int) -> Int64Array:
    """Return the columns of each row's `top` largest values, in descending order of value."""
    row_count, column_count = logits.shape
    if column_count < 4 * _GROUP_COUNT or top > _GROUP_COUNT // 4:
        return _partition_top_columns(logits, top)
    # At least top + 1 values reach the (top + 1)th largest group maximum, and few more do, so only those are sorted.
    grouped = logits[:, : column_count - column_count % _GROUP_COUNT].reshape(row_count, -1, _GROUP_COUNT)
    thresholds = np.sort(grouped.max(axis=1), axis=1)[:, -top - 1, None]
    rows, columns = np.divmod(np.flatnonzero(logits >= thresholds), column_count)
    values = logits[rows, columns]
    order = np.lexsort((-values, rows))
    best = order[rows.searchsorted(np.arange(row_count))[:, None] + np.arange(top + 1)]
    top_columns, top_values = columns[best[:, :top]], values[best]
    # Quantized logits can be equal. Such rows take the general path, so that both paths break ties alike.
    tied_rows = np.flatnonzero((top_values[:, 1:] == top_values[:, :-1]).any(axis=1))
    if len(tied_rows):
        top_columns[tied_rows] = _partition_top_columns(logits[tied_rows], top)
    return np.asarray(top_columns, np.int64)


def _partition_top_columns(logits: Float32Array, top: int) -> Int64Array:
    rows = np.arange(len(logits))[:, None]
    columns = logits.argpartition(-top, axis=1)[:, -top:]
    return np.asarray(columns[rows, (-logits[rows, columns]).argsort(axis=1)], np.int64)
