"""Synthetic trajectories, assembled from components of other handwritten characters."""

import numpy as np
from numpy.typing import NDArray

from hccr_desktop.arrays import Float32Array
from hccr_desktop.errors import HccrError
from hccr_desktop.text.charsets import SYMBOLS

from ..data.cache import Arrays, hash_arrays, load_arrays
from ..data.dataset import PackedDataset
from .component_alignment import resample_path, transfer_component
from .decomposition import find_decompositions
from .rasterization import normalize_trajectory

# Characters with real samples are recombined too, or the network would take the joins as a sign of the other classes.
_WRITTEN_WEIGHT = 0.3
# Simple characters with real samples are not recombined: parts from their look-alikes would blur the differences.
_MIN_WRITTEN_STROKES = 7
_MAX_ATTEMPTS = 4
_GOOD_COST, _MAX_COST = 0.38, 0.6
_MIN_CACHED_TEMPLATES = 500


class Recombiner:
    def __init__(self, dataset: PackedDataset) -> None:
        """Prepare to synthesize the hanzi that have a template in `dataset`."""
        self._dataset = dataset
        is_hanzi_trajectory = dataset.is_trajectory & ~np.isin(dataset.code_points, list(map(ord, SYMBOLS)))
        synthetic = np.flatnonzero(is_hanzi_trajectory & dataset.is_synthetic)
        written = np.flatnonzero(is_hanzi_trajectory & ~dataset.is_synthetic)
        self._templates = {int(dataset.targets[index]): self._get_path(index) for index in synthetic.tolist()}
        if not self._templates:
            raise HccrError("data.recombined_share needs hanzi among the characters")
        self._resampled_templates = {character: resample_path(path) for character, path in self._templates.items()}
        writers, writer_indices = np.unique(dataset.writer_ids[written], return_inverse=True)
        # For each character and writer, a sample's index in the dataset, or -1.
        self._sample_rows = np.full((dataset.targets.max() + 1, max(len(writers), 1)), -1, np.int32)
        self._sample_rows[dataset.targets[written], writer_indices] = written
        donors = np.unique(dataset.targets[written])
        self._decompositions = self._load_decompositions(synthetic, donors)
        self._characters = list(self._templates)
        self._template_indices = {character: index for index, character in enumerate(self._characters)}
        is_simple = np.array([path[-1, 2] + 1 < _MIN_WRITTEN_STROKES for path in self._templates.values()])
        weights = np.where(np.isin(self._characters, donors), _WRITTEN_WEIGHT * ~is_simple, 1.0)
        weights = weights if weights.any() else np.ones(len(weights))
        self.class_weights = dict(zip(self._characters, weights.tolist(), strict=True))
        self._cumulative_weights = weights.cumsum()

    def _load_decompositions(self, template_rows: NDArray[np.int64], donors: NDArray[np.int64]) -> Arrays:
        """Return `find_decompositions` as tables, in which a row refers to the next table by a start and an end index.

        ranges[template, decomposition] is a range of `components`. A component is its first stroke, its stroke count
        and a range of `donors`. A donor is a character and its first stroke.
        """

        def build_tables() -> list[Arrays]:
            ranges = []
            components: list[tuple[int, int, int, int]] = []
            donor_rows: list[tuple[int, int]] = []
            for decompositions in find_decompositions(self._templates, set(donors.tolist())).values():
                for decomposition in decompositions:
                    ranges.append((len(components), len(components) + len(decomposition)))
                    for first_stroke, stroke_count, matches in decomposition:
                        components.append((first_stroke, stroke_count, len(donor_rows), len(donor_rows) + len(matches)))
                        donor_rows += matches
            tables = {
                "ranges": np.array(ranges, np.int32).reshape(len(self._templates), -1, 2),
                "components": np.array(components, np.int32),
                "donors": np.array(donor_rows, np.int32).reshape(-1, 2),
            }
            return [tables]

        targets = np.array(list(self._templates))
        key = "decompositions", hash_arrays([donors, targets, *map(self._dataset.get_points, template_rows.tolist())])
        return load_arrays(key, build_tables, len(targets) >= _MIN_CACHED_TEMPLATES)

    def sample_character(self, rng: np.random.Generator) -> tuple[int, Float32Array]:
        """Return a random target and a path of it."""
        character = self._characters[
            self._cumulative_weights[:-1].searchsorted(rng.random() * self._cumulative_weights[-1], "right")
        ]
        return character, self.synthesize_path(character, rng)

    def synthesize_path(self, character: int, rng: np.random.Generator) -> Float32Array:
        """Return a path whose components come from one random writer where possible."""
        writer = self._sample_writer(rng)
        paths: list[Float32Array] = []
        stroke, previous_cut_end = -1.0, 0
        ranges = self._decompositions["ranges"][self._template_indices[character]]
        start, end = ranges[int(rng.random() * len(ranges))].tolist()
        for component in self._decompositions["components"][start:end].tolist():
            path, cut_start, cut_end = self._sample_component(character, component, writer, rng)
            is_joined = bool(paths) and rng.random() < 0.4 * (previous_cut_end + cut_start)
            path[:, 2] += stroke + (not is_joined) - path[0, 2]
            stroke, previous_cut_end = path[-1, 2], cut_end
            paths.append(path)
        return np.concatenate(paths)

    def _sample_component(
        self, character: int, component: list[int], writer: int, rng: np.random.Generator
    ) -> tuple[Float32Array, int, int]:
        first, count, donor_start, donor_end = component
        donors = self._decompositions["donors"][donor_start:donor_end].tolist()
        best, best_cost = None, _MAX_COST
        for attempt in range(_MAX_ATTEMPTS if donors else 0):
            donor, donor_first = donors[int(rng.random() * len(donors))]
            index = self._sample_rows[donor, writer if attempt < _MAX_ATTEMPTS // 2 else self._sample_writer(rng)]
            if index >= 0:
                path, cost, cut_start, cut_end = transfer_component(
                    self._get_path(index),
                    self._resampled_templates[donor],
                    donor_first,
                    self._resampled_templates[character],
                    first,
                    count,
                )
                if cost < best_cost:
                    best, best_cost = (path, cut_start, cut_end), cost
                if cost < _GOOD_COST:
                    break
        template = self._templates[character]
        return best or (template[(template[:, 2] >= first) & (template[:, 2] < first + count)], 0, 0)

    def _sample_writer(self, rng: np.random.Generator) -> int:
        return int(rng.random() * self._sample_rows.shape[1])

    def _get_path(self, index: int) -> Float32Array:
        return normalize_trajectory(self._dataset.get_points(index))
