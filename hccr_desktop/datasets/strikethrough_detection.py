"""Detection of crossed-out characters, by logistic regression on the user's samples with and without drawn lines."""

from collections.abc import Sequence
from functools import cache
from itertools import cycle, islice

import cv2
import numpy as np

from ..arrays import Float32Array, Float64Array, GrayImage, Int64Array
from ..models.session import OnnxModel

_IMAGE_SIDE = 64
_MIN_NEGATIVE_EXAMPLES = 300
_L2_PENALTY = 10.0
_NEWTON_ITERATIONS = 8


def compute_negative_log_likelihood(logits: Float32Array, class_index: int) -> float:
    """Return -log(softmax(logits)[class_index]) + 0.01, which is positive, so that callers can take its logarithm.

    No temperature is applied. Unlike a confidence, this value does not saturate as writing becomes less legible.
    """
    return float(np.log(np.exp(logits - logits.max()).sum()) + logits.max() - logits[class_index]) + 0.01


def extract_features(normalized_image: GrayImage, logits: Float32Array) -> Float32Array:
    """Return the model's uncertainty, the best line coverage per direction, and component, hole and ink statistics."""
    image = cv2.resize(normalized_image, (_IMAGE_SIDE, _IMAGE_SIDE))
    is_ink = cv2.dilate(image, np.ones((2, 2), np.uint8)).ravel() > 90
    line_pixels, bin_starts = _build_probe_lines()
    coverages = np.maximum.reduceat(is_ink.take(line_pixels).sum(axis=0), bin_starts) / len(line_pixels)
    mask = (image > 110).view(np.uint8)
    shape_statistics = (
        cv2.connectedComponents(mask)[0],
        cv2.connectedComponents(1 - mask, connectivity=4)[0],
        mask.mean() + 0.01,
    )
    uncertainty = (
        np.log(compute_negative_log_likelihood(logits, int(logits.argmax()))),
        logits.max() - logits.mean(),
        logits.std(),
    )
    return np.concatenate(
        [uncertainty, coverages, coverages**6, [coverages.max() ** 6], np.log(shape_statistics)], dtype=np.float32
    )


def predict_log_odds(features: Float32Array, examples: Sequence[GrayImage], network: OnnxModel) -> Float32Array:
    """Return the log-odds that each row of `features` is from a crossed-out sample.

    `examples` are normalized images, of which few may be crossed out. They are the negative class, and copies of them
    with a synthetic strikethrough are the positive class.
    """
    rng = np.random.default_rng(0)
    negatives = list(islice(cycle(examples), max(len(examples), _MIN_NEGATIVE_EXAMPLES)))
    preprocessor = network.manifest.preprocessor
    images = [*negatives, *(preprocessor.normalize_or_blank(_draw_strikethrough(image, rng)) for image in negatives)]
    training_features = np.array([extract_features(image, network.compute_logits(image[None])[0]) for image in images])
    mean, std = training_features.mean(axis=0), training_features.std(axis=0) + 1e-3
    inputs, queries = (np.c_[(rows - mean) / std, np.ones(len(rows))] for rows in (training_features, features))
    is_positive, weights = np.arange(len(images)) >= len(negatives), np.zeros(inputs.shape[1])
    for _ in range(_NEWTON_ITERATIONS):
        probabilities = (1 + np.tanh(inputs @ weights / 2)) / 2  # The sigmoid, in a form that cannot overflow.
        hessian = (inputs.T * probabilities * (1 - probabilities)) @ inputs + _L2_PENALTY * np.eye(len(weights))
        weights -= np.linalg.solve(hessian, inputs.T @ (probabilities - is_positive) + _L2_PENALTY * weights)
    return np.asarray(queries @ weights, np.float32)


def _draw_strikethrough(normalized_image: GrayImage, rng: np.random.Generator) -> GrayImage:
    """Return a dark-on-light copy with one or two straight lines, or a zigzag, drawn across it."""
    if rng.random() < 0.5:
        directions = [_compute_direction(degrees) for degrees in rng.uniform(0, 180, rng.integers(1, 3))]
        lines = [0.5 + rng.normal(0, 0.07, 2) + np.outer((-0.5, 0.5), direction) for direction in directions]
    else:
        point_count = rng.integers(2, 7)
        zigzag = np.c_[np.arange(point_count) % 2, np.sort(rng.random(point_count))]
        lines = [zigzag + rng.normal(0, 0.06, (point_count, 2))]
    canvas = np.pad(cv2.resize(normalized_image, (80, 80)), 8)
    strokes = [(10 + 75 * line).astype(np.int32) for line in lines]
    cv2.polylines(canvas, strokes, False, (255,), int(rng.integers(1, 3)), cv2.LINE_AA)
    return ~np.asarray(canvas, np.uint8)


def _compute_direction(degrees: float) -> Float64Array:
    """Return the (x, y) direction vector, scaled so that its larger component has magnitude 1."""
    direction = np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
    return np.asarray(direction / np.abs(direction).max())


@cache
def _build_probe_lines() -> tuple[Int64Array, list[int]]:
    """Return a column of flat pixel indices for each straight line, and the first column of each 15-degree bin."""
    lines: list[Int64Array] = []
    bin_starts = []
    for degrees in range(0, 180, 3):
        if degrees % 15 == 0:
            bin_starts.append(len(lines))
        direction = _compute_direction(degrees)
        for offset in np.arange(-18, 19, 1.5):
            midpoint = 31.5 + offset * direction[::-1] * (-1, 1) / np.hypot(*direction)
            points = midpoint + np.outer(np.linspace(-27, 27, 24), direction)
            if points.min() >= 0 and points.max() <= _IMAGE_SIDE - 1:
                lines.append(points.round().astype(np.int64) @ (1, _IMAGE_SIDE))
    return np.ascontiguousarray(np.transpose(lines)), bin_starts
