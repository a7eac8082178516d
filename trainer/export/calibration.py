"""Temperature scaling from validation logits. Batches are reduced at once, so all logits are never in memory."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hccr_desktop.arrays import Float32Array, Int64Array
from hccr_desktop.recognition.results import REVIEW_THRESHOLD

_TEMPERATURES = np.arange(8, 41) / 20
# Of the predictions at or above REVIEW_THRESHOLD: the accuracy to reach, and their minimum fraction of all samples.
_TARGET_PRECISION, _MIN_COVERAGE = 0.995, 0.8

# A row's softmax denominator is computed from a histogram of its logits' distances below the maximum. That takes one
# pass over the logits for all temperatures, and moves a logit by at most 1/128.
_BINS_PER_LOGIT, _MAX_DISTANCE = 64, 40
_BIN_COUNT = _BINS_PER_LOGIT * _MAX_DISTANCE + 1
_BIN_EXPONENTIALS = np.exp(-np.arange(_BIN_COUNT)[:, None] / _BINS_PER_LOGIT / _TEMPERATURES)


class CalibrationStatistics(NamedTuple):
    """A row for each sample."""

    confidences: Float32Array  # The top-1 probability, with a column for each candidate temperature.
    target_distances: Float32Array  # The maximum logit minus the target's.
    is_correct: np.ndarray


def summarize_logits(logits: Float32Array, targets: Int64Array) -> CalibrationStatistics:
    distances = logits.max(axis=1, keepdims=True) - logits
    bins = (np.minimum(distances, _MAX_DISTANCE) * _BINS_PER_LOGIT + 0.5).astype(np.intp)
    histograms = np.stack([np.bincount(row, minlength=_BIN_COUNT) for row in bins]).astype(np.float64)
    confidences = (1 / (histograms @ _BIN_EXPONENTIALS)).astype(np.float32)
    return CalibrationStatistics(confidences, distances[np.arange(len(logits)), targets], logits.argmax(1) == targets)


def fit_temperature(batches: Sequence[CalibrationStatistics]) -> float:
    """Return the maximum-likelihood temperature, raised until unreviewed predictions reach _TARGET_PRECISION.

    It is not raised so far that fewer than _MIN_COVERAGE of the predictions would skip review.
    """
    confidences, target_distances, is_correct = map(np.concatenate, zip(*batches, strict=True))
    negative_log_likelihoods = target_distances.mean() / _TEMPERATURES - np.log(confidences, dtype=np.float64).mean(0)
    index = int(negative_log_likelihoods.argmin())
    is_confident = confidences >= REVIEW_THRESHOLD
    while (
        index + 1 < len(_TEMPERATURES)
        and is_confident[:, index + 1].mean() >= _MIN_COVERAGE
        and is_correct[is_confident[:, index]].mean() < _TARGET_PRECISION
    ):
        index += 1
    return float(_TEMPERATURES[index])
