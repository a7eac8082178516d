"""A model of the ink density along a trajectory, fitted to writing that was both digitized and scanned.

A digitizer keeps recording as the pen lifts, so trajectories have tails, hooks and ligatures that leave no ink.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from numba import njit
from torch import nn

from hccr_desktop.arrays import Float32Array, GrayImage

from ..data.cache import Arrays, hash_arrays, load_arrays
from ..data.dataset import PackedDataset
from ..data.packing import hash_name
from .rasterization import normalize_trajectory

_SPACING = 0.045
# Arc-length offsets along a stroke, at which a point's features sample its context.
_CONTEXT_OFFSETS = (0.05, 0.12, 0.25, 0.45, -0.05, -0.12, -0.25, -0.45)
_FEATURE_COUNT = 14 + 2 * len(_CONTEXT_OFFSETS)
_HIDDEN_WIDTH, _TRAINING_STEPS = 48, 2000
_MIN_PAIRS, _MAX_PAIRS = 100, 3000
_MIN_CORRELATION = 0.78
_SCAN_SIDE, _MARGIN, _PEN_WIDTH = 80, 10, 4.5


@dataclass(frozen=True)
class InkDensityModel:
    layers: list[tuple[Float32Array, Float32Array]]
    # The mean density of each training pair. As the first input feature, it selects a light or a heavy writer.
    writer_means: Float32Array

    def predict_density(self, path: Float32Array, rng: np.random.Generator) -> tuple[Float32Array, Float32Array]:
        """Return the subdivided path, and each point's density for a random writer. A full stroke has density 1."""
        path, values = _extract_features(path)
        values[:, 0] = self.writer_means[int(rng.random() * len(self.writer_means))]
        for weight, bias in self.layers:
            values = np.maximum(values @ weight + bias, 0)
        return path, values[:, 0]


def load_ink_density_model(dataset: PackedDataset) -> InkDensityModel | None:
    """Fit the model to the characters that one writer has both as a trajectory and as a scan, if there are enough."""
    is_eligible = ~dataset.is_synthetic & (dataset.writer_ids != hash_name(""))
    pen_rows, scan_rows = (np.flatnonzero(is_eligible & (dataset.is_trajectory == value)) for value in (True, False))
    keys = dataset.writer_ids.astype(np.int64) << 21 | dataset.code_points
    _, pen_matches, scan_matches = np.intersect1d(keys[pen_rows], keys[scan_rows], return_indices=True)
    rows = np.stack([pen_rows[pen_matches], scan_rows[scan_matches]], axis=1)[:: len(pen_matches) // _MAX_PAIRS + 1]
    if len(rows) < _MIN_PAIRS:
        return None
    pairs = [(dataset.get_points(pen_row), dataset.get_ink(scan_row)) for pen_row, scan_row in rows.tolist()]

    def fit_model() -> list[Arrays]:
        measured = [
            measurement
            for points, ink in pairs
            if (measurement := _measure_densities(normalize_trajectory(points), ink))
        ]
        # If most pairs do not align, scans and trajectories are separate writings, and the rest match by chance.
        if len(measured) < max(_MIN_PAIRS, len(pairs) / 2):
            return [{}]
        layers = _train_regressor(*map(np.concatenate, zip(*measured, strict=True)))
        arrays = {"writer_means": np.array([features[0, 0] for features, _ in measured])}
        for index, (weight, bias) in enumerate(layers):
            arrays |= {f"weight{index}": weight, f"bias{index}": bias}
        return [arrays]

    key = "pressure", hash_arrays(array for pair in pairs for array in pair)
    arrays = load_arrays(key, fit_model, use_cache=True)
    layers = [(arrays[f"weight{index}"], arrays[f"bias{index}"]) for index in range(len(arrays) // 2)]
    return InkDensityModel(layers, arrays["writer_means"]) if arrays else None


def _measure_densities(path: Float32Array, ink: GrayImage) -> tuple[Float32Array, Float32Array] | None:
    """Return the features and densities of the points that no other stroke overlaps; None if alignment fails."""
    if len(path) < 2:
        return None
    width, height = (max(round(side * _SCAN_SIDE / max(ink.shape)), 1) for side in ink.shape[::-1])
    ink = np.pad(cv2.resize(ink, (width, height), interpolation=cv2.INTER_AREA), _MARGIN)
    path, features = _extract_features(path)
    positions = _register_path(path, ink)
    if positions is None:
        return None
    dilated = cv2.dilate(ink, np.ones((3, 3), np.uint8))
    densities = cv2.remap(dilated, positions[None, :, 0], positions[None, :, 1], cv2.INTER_LINEAR)[0].astype(np.float32)
    densities = np.minimum(densities / max(float(np.percentile(densities, 70)), 1), 1.3)
    features[:, 0] = densities.mean()
    (x, y), order = positions.T, np.arange(len(path))
    is_overlapping = (np.hypot(x[:, None] - x, y[:, None] - y) < _PEN_WIDTH) & (np.abs(order[:, None] - order) > 3)
    is_isolated = ~is_overlapping.any(axis=1)
    return (features[is_isolated], densities[is_isolated]) if is_isolated.any() else None


def _register_path(path: Float32Array, ink: GrayImage) -> Float32Array | None:
    """Return the pixel positions of the points in `ink`, by affine registration; None if the two do not match."""
    points = path[:, :2] - path[:, :2].min(axis=0)
    points = points / np.maximum(points.max(axis=0), 1e-3) * (np.array(ink.shape[::-1]) - 2 * _MARGIN - 3) + _MARGIN + 1
    strokes = np.split((16 * points).astype(np.int32), np.flatnonzero(np.diff(path[:, 2])) + 1)
    rendered = cv2.polylines(np.zeros_like(ink), strokes, False, (255,), 1, cv2.LINE_AA, 4)
    transform = np.eye(2, 3, dtype=np.float32)
    criteria = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 1e-3)
    try:
        for blur in (2.5, 1.0):
            blurred_path, blurred_scan = (
                cv2.GaussianBlur(image.astype(np.float32), (0, 0), blur + 0.2) for image in (rendered, ink)
            )
            correlation, transform[:] = cv2.findTransformECC(
                blurred_path, blurred_scan, transform, cv2.MOTION_AFFINE, criteria
            )
    except cv2.error:  # ECC does not converge on two different writings.
        return None
    return (
        (points @ transform[:, :2].T + transform[:, 2]).astype(np.float32) if correlation > _MIN_CORRELATION else None
    )


def _train_regressor(features: Float32Array, densities: Float32Array) -> list[tuple[Float32Array, Float32Array]]:
    inputs, targets = torch.from_numpy(features), torch.from_numpy(densities)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        layers = (
            nn.Linear(_FEATURE_COUNT, _HIDDEN_WIDTH),
            nn.Linear(_HIDDEN_WIDTH, _HIDDEN_WIDTH),
            nn.Linear(_HIDDEN_WIDTH, 1),
        )
        network = nn.Sequential(layers[0], nn.ReLU(), layers[1], nn.ReLU(), layers[2])
        optimizer = torch.optim.Adam(network.parameters(), fused=True)
        for step in range(_TRAINING_STEPS):
            optimizer.param_groups[0]["lr"] = 0.015 * (1 - step / _TRAINING_STEPS)
            rows = torch.randint(len(inputs), (512,))
            (network(inputs[rows])[:, 0] - targets[rows]).square().mean().backward()
            optimizer.step()
            optimizer.zero_grad()
    return [(layer.weight.detach().numpy().T.copy(), layer.bias.detach().numpy()) for layer in layers]


@njit(cache=True, fastmath=True, error_model="numpy")
def _extract_features(path: Float32Array) -> tuple[Float32Array, Float32Array]:
    """Return the subdivided path and a feature row for each point. Column 0 is reserved for the writer's mean."""
    path, arc_lengths = _subdivide_path(path)
    features = np.zeros((len(path), _FEATURE_COUNT), np.float32)
    first = 0
    while first < len(path):
        last = first
        while last + 1 < len(path) and path[last + 1, 2] == path[first, 2]:
            last += 1
        for index in range(first, last + 1):
            row, before, after = features[index], max(index - 1, first), min(index + 1, last)
            row[1] = math.sqrt(arc_lengths[index] - arc_lengths[first])
            row[2] = math.sqrt(arc_lengths[last] - arc_lengths[index])
            row[3] = last + 1 == len(path)
            row[4] = math.exp(20 * (arc_lengths[index] - arc_lengths[last]))
            row[5] = math.log1p(arc_lengths[-1]) - 2
            for axis in range(2):
                row[6 + axis] = (path[after, axis] - path[before, axis]) / (
                    arc_lengths[after] - arc_lengths[before] + 1e-4
                )
                row[8 + axis] = 3 * path[index, axis]
                row[10 + axis] = 3 * (path[last, axis] - path[index, axis])
                row[12 + axis] = 3 * (path[min(last + 1, len(path) - 1), axis] - path[index, axis])
        for offset_index, offset in enumerate(_CONTEXT_OFFSETS):
            start = first
            for index in range(first, last + 1 if last > first else first):
                target_length = min(max(arc_lengths[index] + offset, arc_lengths[first]), arc_lengths[last])
                while start + 1 < last and arc_lengths[start + 1] < target_length:
                    start += 1
                fraction = (target_length - arc_lengths[start]) / (arc_lengths[start + 1] - arc_lengths[start] + 1e-6)
                for axis in range(2):
                    coordinate = path[start, axis] + fraction * (path[start + 1, axis] - path[start, axis])
                    features[index, 14 + 2 * offset_index + axis] = (coordinate - path[index, axis]) / offset
        first = last + 1
    return path, features


@njit(cache=True, fastmath=True)
def _subdivide_path(path: Float32Array) -> tuple[Float32Array, Float32Array]:
    """Return the path with no segment longer than _SPACING, and the pen-down arc length up to each point."""
    lengths = np.zeros(len(path), np.float32)
    for index in range(1, len(path)):
        if path[index, 2] == path[index - 1, 2]:
            lengths[index] = math.hypot(path[index, 0] - path[index - 1, 0], path[index, 1] - path[index - 1, 1])
    part_counts = (lengths / _SPACING).astype(np.int64) + 1
    subdivided, steps = np.empty((part_counts.sum(), 3), np.float32), np.empty(part_counts.sum(), np.float32)
    count = 0
    for index in range(len(path)):
        for remaining in range(part_counts[index] - 1, -1, -1):
            for column in range(3):
                delta = path[max(index - 1, 0), column] - path[index, column]
                subdivided[count, column] = path[index, column] + delta * remaining / part_counts[index]
            steps[count] = lengths[index] / part_counts[index]
            count += 1
    return subdivided, steps.cumsum()
