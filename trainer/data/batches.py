"""Batches of normalized images. A batch depends on its seed and step alone, so a run resumes where it stopped."""

import sys
from collections.abc import Iterable, Sequence
from itertools import batched
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from hccr_desktop.arrays import Float32Array, GrayImage
from hccr_desktop.imaging.preprocessor import Preprocessor
from hccr_desktop.runs.schema import Data

from ..synthesis.clutter import add_clutter, draw_empty_cell
from ..synthesis.ink_density import InkDensityModel
from ..synthesis.ink_simulation import augment_scan, simulate_ink
from ..synthesis.missegmentation import draw_visible_fractions, join_paths, join_scans
from ..synthesis.rasterization import normalize_trajectory
from ..synthesis.scribbles import OUTLIER_LABEL, generate_scribble
from .augmentation import add_pca_noise, compute_principal_components, rescale_randomly
from .corpus import Corpus
from .dataset import PackedDataset
from .sampling import Group, assign_groups, compute_sample_weights

# Samples per random stream. Processes divide a batch by chunks, so the batch is independent of the world size.
CHUNK_SIZE = 8
_VALIDATION_CHUNK_SIZE = 256


class Batch(NamedTuple):
    images: Tensor
    targets: Tensor
    is_synthetic: Tensor
    groups: Tensor  # Rows of `compute_logit_adjustments`.


class AugmentedBatchDataset(Dataset[Batch]):
    """Item `step` is this process's part of that step's batch."""

    def __init__(
        self,
        corpus: Corpus,
        data: Data,
        size: int,
        batch_size: int,
        seed: int,
        rank: int = 0,
        world_size: int = 1,
        hardness: Float32Array | None = None,
    ) -> None:
        self._dataset, self._ink_density, self._recombiner = corpus.training, corpus.ink_density, corpus.recombiner
        self._data, self._preprocessor, self._seed = data, Preprocessor(size), seed
        self._chunks = range(rank, max(batch_size // CHUNK_SIZE, 1), world_size)
        self._cumulative_weights = compute_sample_weights(self._dataset, data, hardness).cumsum()[:-1]
        self._groups = assign_groups(self._dataset, data)
        fractions = data.scribble_share, data.empty_cell_share, data.missegmented_share, data.recombined_share
        self._cumulative_fractions = np.cumsum(fractions).tolist()
        text_sources = [index for index, source in enumerate(data.sources) if source.running_text]
        self._running_text_rows = np.flatnonzero(np.isin(self._dataset.source_indices, text_sources))
        self._components = None
        if data.pca_noise_share:
            indices = np.random.default_rng(0).integers(len(self._dataset), size=256).tolist()
            self._components = compute_principal_components(render_plain_images(self._dataset, indices, size))

    def __getitem__(self, step: int) -> Batch:
        rows = []
        for chunk in self._chunks:
            rng = np.random.default_rng((self._seed, step, chunk))
            for index in self._cumulative_weights.searchsorted(rng.random(CHUNK_SIZE), "right").tolist():
                image, *annotations = self._draw_sample(index, rng)
                rows.append((self._normalize_image(image, rng), *annotations))
        images, *columns = map(np.array, zip(*rows, strict=True))
        return Batch(*map(torch.from_numpy, (images[:, None], *columns)))

    def _draw_sample(self, index: int, rng: np.random.Generator) -> tuple[GrayImage, int, bool, int]:
        """Return the sample at `index`, or a generated one: a dark-on-light image and the other Batch fields."""
        dataset, distortion = self._dataset, self._data.distortion
        scribble_limit, empty_cell_limit, missegmented_limit, recombined_limit = self._cumulative_fractions
        kind = rng.random()
        if kind < scribble_limit:
            return (
                simulate_ink(normalize_trajectory(generate_scribble(rng).points), distortion, rng),
                OUTLIER_LABEL,
                True,
                Group.UNADJUSTED,
            )
        if kind < empty_cell_limit:
            return draw_empty_cell(rng), OUTLIER_LABEL, True, Group.UNADJUSTED
        if kind < missegmented_limit:
            return self._draw_missegmented(index, rng), OUTLIER_LABEL, True, Group.UNADJUSTED
        if self._recombiner and kind < recombined_limit:
            target, path = self._recombiner.sample_character(rng)
            image, is_synthetic, group = (
                simulate_ink(path, distortion, rng, self._ink_density),
                True,
                int(Group.RECOMBINED),
            )
        else:
            image = _render_sample(dataset, index, distortion, rng, self._ink_density)
            target, is_synthetic, group = dataset.targets[index], dataset.is_synthetic[index], self._groups[index]
        return (
            add_clutter(image, rng) if rng.random() < self._data.clutter_share else image,
            target,
            is_synthetic,
            group,
        )

    def _draw_missegmented(self, index: int, rng: np.random.Generator) -> GrayImage:
        """Join a sample with the next one in the dataset, which is nearly always by the same writer."""
        dataset, distortion = self._dataset, self._data.distortion
        if len(self._running_text_rows) and rng.random() < 0.5:
            index = int(rng.choice(self._running_text_rows))
        neighbor = min(index + 1, len(dataset) - 1)
        if dataset.is_trajectory[neighbor] != dataset.is_trajectory[index]:
            neighbor = index
        fractions = draw_visible_fractions(rng)
        if dataset.is_trajectory[index]:
            first, second = (normalize_trajectory(dataset.get_points(row)) for row in (index, neighbor))
            path = join_paths(first, second, fractions, rng)
            return simulate_ink(path, distortion, rng, self._ink_density)
        return augment_scan(
            join_scans(dataset.get_ink(index), dataset.get_ink(neighbor), fractions, rng), distortion, rng
        )

    def _normalize_image(self, image: GrayImage, rng: np.random.Generator) -> GrayImage:
        data = self._data
        if data.rescale > 1:
            image = rescale_randomly(image, data.rescale, rng)
        image = self._preprocessor.normalize_or_blank(image)
        if data.flip_share and rng.random() < data.flip_share:
            image = image[:, ::-1]
        if self._components is not None and rng.random() < data.pca_noise_share:
            image = add_pca_noise(image, self._components, rng)
        return image


class _PlainImageDataset(Dataset[Tensor]):
    def __init__(self, corpus: Corpus, size: int) -> None:
        self._dataset, self._ink_density, self._size = corpus.validation, corpus.ink_density, size

    def __getitem__(self, indices: Sequence[int]) -> Tensor:
        return torch.from_numpy(render_plain_images(self._dataset, indices, self._size, self._ink_density))


def create_loader[Item](
    dataset: Dataset[Item], keys: Iterable[Any], worker_count: int, pin_memory: bool = False
) -> DataLoader[Item]:
    """Return a loader of `dataset[key]` for each of `keys`."""
    # Forked workers start at once, and share the sampling tables as well as the memory-mapped samples.
    context = "fork" if worker_count and sys.platform == "linux" else None
    return DataLoader(
        dataset, None, sampler=keys, num_workers=worker_count, pin_memory=pin_memory, multiprocessing_context=context
    )


def build_validation_batch(corpus: Corpus, size: int, worker_count: int) -> Batch:
    dataset = corpus.validation
    chunks = list(batched(range(len(dataset)), _VALIDATION_CHUNK_SIZE, strict=False))
    images = torch.cat(list(create_loader(_PlainImageDataset(corpus, size), chunks, worker_count)))
    targets, is_synthetic = map(torch.from_numpy, (dataset.targets, dataset.is_synthetic))
    return Batch(images[:, None], targets, is_synthetic, torch.zeros_like(targets))


def render_plain_images(
    dataset: PackedDataset, indices: Sequence[int], size: int, ink_density: InkDensityModel | None = None
) -> GrayImage:
    """Return undistorted samples: scans as they are, and trajectories in a fixed choice of simulated inks."""
    rng = np.random.default_rng(0)
    images = (_render_sample(dataset, index, 0.0, rng, ink_density) for index in indices)
    return np.stack(list(map(Preprocessor(size).normalize_or_blank, images)))


def _render_sample(
    dataset: PackedDataset, index: int, distortion: float, rng: np.random.Generator, ink_density: InkDensityModel | None
) -> GrayImage:
    if dataset.is_trajectory[index]:
        # The ink density model removes a digitizer's inkless tails, which templates do not have.
        ink_density = None if dataset.is_synthetic[index] else ink_density
        return simulate_ink(normalize_trajectory(dataset.get_points(index)), distortion, rng, ink_density)
    ink = dataset.get_ink(index)
    return augment_scan(ink, distortion, rng) if distortion else ~np.pad(ink, 4)
