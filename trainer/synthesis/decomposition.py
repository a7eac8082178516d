"""Decomposition of characters into components that recur in others, from the geometry of stroke templates.

A component is a range of consecutive strokes. That covers radicals, their variants and unnamed parts.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from hccr_desktop.arrays import Float32Array

_POINTS_PER_STROKE = 5
_MAX_STROKES = 13
_MAX_DONORS = 10
_QUERY_BATCH_SIZE = 32
# The maximum distance between matching components, on average and in any one stroke, in standard deviations of their
# points.
_MAX_MEAN_DISTANCE, _MAX_STROKE_DISTANCE = 0.17, 0.3
_DISTANCE_WEIGHT = 8.0
# For each decomposition: the penalty per component, and the noise added to scores, which varies near-ties.
_SEARCH_SETTINGS = ((7.0, 0.0), (14.0, 0.0), (9.0, 1.5), (12.0, 1.5))


class Component(NamedTuple):
    first_stroke: int  # An index into the character's strokes.
    stroke_count: int
    donors: list[tuple[int, int]]  # Other characters with this component, each with its first stroke there.


def find_decompositions(templates: Mapping[int, Float32Array], donors: set[int]) -> dict[int, list[list[Component]]]:
    """Return, for each character, several partitions of its strokes into components that occur in `donors`."""
    template_strokes = [_resample_strokes(path) for path in templates.values()]
    counts = np.array([len(strokes) for strokes in template_strokes])
    strokes = np.concatenate(template_strokes)
    characters = np.repeat(list(templates), counts)
    stroke_indices = np.concatenate([np.arange(count) for count in counts])
    stroke_totals = np.repeat(counts, counts)
    is_donor = np.isin(characters, list(donors))
    # Indexed by first stroke and stroke count: the first strokes of the range's matches, or -1, and its score.
    sources = np.full((len(strokes), _MAX_STROKES + 1, _MAX_DONORS + 1), -1, np.int32)
    scores = np.full(sources.shape[:2], -np.inf)
    scores[:, 1] = 0
    for count in range(1, _MAX_STROKES + 1):
        queries = np.flatnonzero(stroke_indices + count <= stroke_totals)
        candidates = queries[is_donor[queries]]
        if not len(candidates):
            break
        nearest, distances = _find_nearest_neighbors(
            _compute_descriptors(strokes, queries, count), _compute_descriptors(strokes, candidates, count)
        )
        matches = candidates[nearest]
        # A whole character is no donor for a similar whole character, such as 未 for 末.
        are_both_whole = (stroke_totals[queries] == count)[:, None] & (stroke_totals[matches] == count)
        distances[are_both_whole | (characters[matches] == characters[queries, None])] = np.inf
        has_match = np.isfinite(distances).any(axis=1)
        queries, matches, distances = queries[has_match], matches[has_match], distances[has_match]
        best = distances.min(axis=1)
        is_close = distances <= 1.3 * best[:, None] + 0.03
        sources[queries, count, : is_close.shape[1]] = np.where(is_close, matches, -1)
        # A true component recurs in many characters. A range that extends into the next one is rare, and cuts badly.
        scores[queries, count] = count * (
            np.log1p(is_close.sum(axis=1)) + _DISTANCE_WEIGHT * (_MAX_MEAN_DISTANCE - best)
        )

    def create_component(start: int, count: int) -> Component:
        ranges = sources[start, count][sources[start, count] >= 0]
        return Component(
            int(stroke_indices[start]),
            count,
            list(zip(characters[ranges].tolist(), stroke_indices[ranges].tolist(), strict=True)),
        )

    rng = np.random.default_rng(0)
    decompositions: dict[int, list[list[Component]]] = {character: [] for character in templates}
    for split_penalty, noise in _SEARCH_SETTINGS:
        noisy_scores = scores + rng.normal(-split_penalty, noise, scores.shape)
        for character, end, count in zip(templates, counts.cumsum().tolist(), counts.tolist(), strict=True):
            ranges = _find_best_partition(noisy_scores[end - count : end].tolist())
            decompositions[character].append(
                [create_component(end - count + first, length) for first, length in ranges]
            )
    return decompositions


def _find_best_partition(scores: list[list[float]]) -> list[tuple[int, int]]:
    """Return the (first stroke, stroke count) of each range. `scores` is indexed by the same two values."""
    best: list[tuple[float, list[tuple[int, int]]]] = [(0.0, [])]
    for end in range(1, len(scores) + 1):
        start_indices = range(max(end - _MAX_STROKES, 0), end)
        total, first = max((best[first][0] + scores[first][end - first], first) for first in start_indices)
        best.append((total, [*best[first][1], (first, end - first)]))
    return best[-1][1]


def _resample_strokes(path: Float32Array) -> Float32Array:
    """Return an array of shape (strokes, _POINTS_PER_STROKE, 2)."""
    arc_lengths = np.concatenate([[0], np.hypot(*np.diff(path[:, :2], axis=0).T).cumsum()])
    start_indices = np.flatnonzero(np.diff(path[:, 2], prepend=-1))
    sample_lengths = np.linspace(
        arc_lengths[start_indices], arc_lengths[np.append(start_indices[1:], len(path)) - 1], _POINTS_PER_STROKE, axis=1
    )
    return np.stack(
        [np.interp(sample_lengths, arc_lengths, path[:, axis]) for axis in (0, 1)], axis=-1, dtype=np.float32
    )


def _compute_descriptors(strokes: Float32Array, starts: NDArray[np.intp], count: int) -> Float32Array:
    """Normalize away position, scale and most of the aspect ratio. Shape: (len(starts), count, coordinates)."""
    ranges = strokes[starts[:, None] + np.arange(count)]
    ranges = ranges - ranges.mean(axis=(1, 2), keepdims=True)
    variance = ranges.var(axis=(1, 2), keepdims=True)
    scale = np.sqrt(variance + 0.12 * variance.sum(axis=3, keepdims=True) + 0.03**2)
    return np.asarray((ranges / scale).reshape(len(starts), count, -1) / _POINTS_PER_STROKE**0.5, np.float32)


def _find_nearest_neighbors(queries: Float32Array, candidates: Float32Array) -> tuple[NDArray[np.int64], Float32Array]:
    """Return the indices of each query's nearest candidates, and their distances: infinite if over the limits."""
    columns = torch.from_numpy(candidates).flatten(1).T.contiguous()
    squared_norms, neighbor_count = columns.square().sum(0), min(_MAX_DONORS + 1, len(candidates))
    # Allocating this for each batch would take longer than filling it.
    buffer = torch.empty(_QUERY_BATCH_SIZE, len(candidates))
    squared_distances = (
        torch.addmm(squared_norms, batch, columns, alpha=-2, out=buffer[: len(batch)])
        for batch in torch.from_numpy(queries).flatten(1).split(_QUERY_BATCH_SIZE)
    )
    nearest = torch.cat([batch.topk(neighbor_count, largest=False)[1] for batch in squared_distances]).numpy()
    stroke_distances = np.square(candidates[nearest] - queries[:, None]).sum(axis=3)
    distances = np.sqrt(stroke_distances.mean(axis=2))
    distances[(distances > _MAX_MEAN_DISTANCE) | (stroke_distances.max(axis=2) > _MAX_STROKE_DISTANCE**2)] = np.inf
    return nearest, distances
