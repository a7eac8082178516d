"""A recipe's data: its labels, and its split into training and validation."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hccr_desktop.errors import HccrError
from hccr_desktop.runs.schema import Data
from hccr_desktop.text import charsets

from ..synthesis.ink_density import InkDensityModel, load_ink_density_model
from ..synthesis.recombination import Recombiner
from . import sources
from .dataset import PackedDataset
from .packing import hash_name

# Accuracy on fewer samples is too noisy for CRA to choose ratios by.
_MIN_VALIDATION_SAMPLES = 50


@dataclass(frozen=True)
class Corpus:
    labels: list[str]
    training: PackedDataset
    validation: PackedDataset  # Empty if no handwriting could be held out.
    terms: list[str]
    ink_density: InkDensityModel | None
    recombiner: Recombiner | None


def load_corpus(data: Data, known_labels: Sequence[str] = (), synthetic_labels: Sequence[str] | None = None) -> Corpus:
    """`known_labels`, those of a starting model, keep their indices; new labels follow them.

    If `synthetic_labels` is given, synthetic samples are made for those labels alone.
    """
    files = sources.list_handwriting_files(data.paths, data.sources)
    packs, templates = sources.load_handwriting(files, data.cleaning), sources.load_templates(data)
    handwritten = PackedDataset.from_packs(packs).get_characters()
    if data.needs_handwriting and not handwritten:
        raise HccrError("data.needs_handwriting is set, but data.paths holds no handwriting")
    synthesizable = (
        PackedDataset.from_packs([templates]).get_characters() if synthetic_labels is None else set(synthetic_labels)
    )
    if synthetic_labels is None and data.synthetic and data.charset == "extended":
        synthesizable |= charsets.load_charset("extended")  # The bundled font covers the classes without a template.
    selected = _select_labels(synthesizable | handwritten, data)
    labels = [*known_labels, *sorted(selected - set(known_labels))]
    synthesized = sorted(selected if synthetic_labels is None else selected & synthesizable)

    dataset = PackedDataset.from_packs([*packs, templates, sources.load_glyphs(data, synthesized)])
    dataset = dataset.assign_targets(labels)
    is_selected = np.isin(dataset.code_points, list(map(ord, selected)))
    is_synthesized = np.isin(dataset.code_points, list(map(ord, synthesized)))
    dataset = dataset.select_rows(np.where(dataset.is_synthetic, is_synthesized, is_selected))
    if len(labels) < 2 or not len(dataset):
        raise HccrError(f"the data must hold samples of at least two characters in the set {data.charset!r}")

    if data.validation_paths:
        training, validation = dataset, _load_validation(data.validation_paths, labels)
    else:
        is_validation = select_validation_rows(dataset, data.validation_share)
        is_validation &= is_validation.sum() >= _MIN_VALIDATION_SAMPLES
        training, validation = dataset.select_rows(~is_validation), dataset.select_rows(is_validation)
    validation = validation.select_rows(
        np.random.default_rng(0).permutation(len(validation))[: data.validation_samples]
    )
    recombiner = Recombiner(training) if data.recombined_share else None
    return Corpus(
        labels, training, validation, sources.collect_terms(data, files), load_ink_density_model(training), recombiner
    )


def select_validation_rows(dataset: PackedDataset, fraction: float) -> NDArray[np.bool]:
    """Return a mask of `fraction` of each source's writers, or of its samples where it has too few writers."""
    is_validation = np.zeros(len(dataset), bool)
    for source_index in np.unique(dataset.source_indices):
        rows = np.flatnonzero((dataset.source_indices == source_index) & ~dataset.is_synthetic)
        writers = np.unique(dataset.writer_ids[rows])
        if writer_count := int(fraction * len(writers)):
            is_validation[rows] = np.isin(dataset.writer_ids[rows], writers[:writer_count])
        else:
            is_validation[rows] = np.random.default_rng(0).permutation(len(rows)) < fraction * len(rows)
    # A character keeps all of its samples in training if none would be left there.
    return is_validation & np.isin(dataset.targets, dataset.targets[~is_validation & ~dataset.is_synthetic])


def _load_validation(paths: Sequence[str], labels: Sequence[str]) -> PackedDataset:
    packs = sources.load_handwriting(sources.list_handwriting_files(paths, ()))
    dataset = PackedDataset.from_packs(packs).assign_targets(labels)
    if not (dataset.targets >= 0).any():
        raise HccrError("the validation data has none of the characters that are trained")
    return dataset.select_rows(dataset.targets >= 0)


def _select_labels(available: Iterable[str], data: Data) -> set[str]:
    labels = set(available) if data.charset == "all" else charsets.load_charset(data.charset).intersection(available)
    if data.characters:
        labels &= set(data.characters)
    return set(sorted(labels, key=lambda label: (hash_name(label), label))[: data.classes or None])
