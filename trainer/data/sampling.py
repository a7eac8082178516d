"""The probability of drawing each sample, and the class priors that result."""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from hccr_desktop.runs.schema import Data
from hccr_desktop.text.charsets import CJK_PUNCTUATION, DIGITS, SYMBOLS

from .corpus import Corpus
from .dataset import PackedDataset

type Weights = NDArray[np.float64]

# Relative to a letter or an ASCII symbol.
_DIGIT_AND_MARK_WEIGHT = 2.0


class Group(IntEnum):
    """Samples with one class prior. The source at index i of `data.sources` is the group `len(Group) + i`."""

    UNADJUSTED = 0  # Symbols and non-characters.
    TRAJECTORY = 1
    SCAN = 2
    SYNTHETIC = 3
    RECOMBINED = 4


def assign_groups(dataset: PackedDataset, data: Data) -> NDArray[np.int64]:
    groups = np.select([dataset.is_synthetic, dataset.is_trajectory], [Group.SYNTHETIC, Group.TRAJECTORY], Group.SCAN)
    for source_index, source in enumerate(data.sources):
        if source.share:
            groups[dataset.source_indices == source_index] = len(Group) + source_index
    is_symbol = np.isin(dataset.code_points, list(map(ord, SYMBOLS)))
    if data.symbol_share and not is_symbol.all():
        groups[is_symbol] = Group.UNADJUSTED
    return groups


def compute_sample_weights(dataset: PackedDataset, data: Data, hardness: NDArray[np.float32] | None = None) -> Weights:
    """Return probabilities that sum to 1. `hardness` is from 0 to 1 for each trajectory.

    Symbols take `data.symbol_share`. Each source takes its share of the rest, and the other samples what is left.
    """
    groups = assign_groups(dataset, data)
    weights = np.ones(len(dataset))
    if dataset.is_trajectory.any():
        # Simple characters are the most frequent in use and have the closest look-alikes.
        targets, point_counts = dataset.targets[dataset.is_trajectory], dataset.shapes[dataset.is_trajectory, 0]
        mean_point_counts = np.bincount(targets, point_counts)[targets] / np.bincount(targets)[targets]
        boosts = np.maximum(mean_point_counts, 1) ** -data.simple_boost
        if hardness is not None:
            boosts *= 1 + data.hard_boost * hardness
        weights[dataset.is_trajectory] = boosts / boosts.mean()

    probabilities = np.zeros(len(dataset))
    for source_index, source in enumerate(data.sources):
        rows = np.flatnonzero(groups == len(Group) + source_index)
        class_counts = np.bincount(dataset.targets[rows])[dataset.targets[rows]]
        probabilities[rows] = source.share * _normalize_weights(weights[rows] * class_counts ** (source.balance - 1))

    rows = np.flatnonzero(np.isin(groups, (Group.TRAJECTORY, Group.SCAN, Group.SYNTHETIC)))
    remainder = _normalize_weights(weights[rows])
    _enforce_min_fraction(remainder, groups[rows] == Group.SCAN, data.scan_share)
    _enforce_min_fraction(remainder, groups[rows] == Group.SYNTHETIC, data.synthetic_share)
    _enforce_min_fraction(remainder, groups[rows] != Group.SYNTHETIC, data.written_share)
    probabilities[rows] = (1 - probabilities.sum()) * remainder

    probabilities = (1 - data.symbol_share) * _normalize_weights(probabilities)
    rows = np.flatnonzero(groups == Group.UNADJUSTED)
    probabilities[rows] = data.symbol_share * _compute_symbol_weights(dataset.select_rows(rows))
    return _normalize_weights(probabilities)


def compute_logit_adjustments(corpus: Corpus, data: Data) -> NDArray[np.float32]:
    """Return each group's log class prior, relative to its median class. Shape: (groups, classes).

    Each source covers different classes, so a network could learn that font-like ink means a rare character.
    Adding the prior to the logits in the loss removes the reward for that, and leaves the logits free of any prior.
    """
    dataset, class_count = corpus.training, len(corpus.labels)
    adjustments = np.zeros((len(Group) + len(data.sources), class_count), np.float32)
    if not data.logit_adjustment:
        return adjustments
    priors = np.zeros(adjustments.shape)
    np.add.at(priors, (assign_groups(dataset, data), dataset.targets), compute_sample_weights(dataset, data))
    if corpus.recombiner:
        priors[Group.RECOMBINED, list(corpus.recombiner.class_weights)] = list(corpus.recombiner.class_weights.values())
    limits = [0.0] * len(Group) + [source.logit_adjustment for source in data.sources]
    for group, (prior, limit) in enumerate(zip(priors, limits, strict=True)):
        if group != Group.UNADJUSTED and prior.any():
            floor = np.exp(-(limit or data.logit_adjustment))
            adjustments[group] = np.log(np.maximum(prior / np.median(prior[prior > 0]), floor))
    if data.symbol_share:
        adjustments[:, np.isin(corpus.labels, list(SYMBOLS))] = 0
    return adjustments


def _compute_symbol_weights(symbols: PackedDataset) -> Weights:
    """Balance the classes. Within a class, each source and kind of ink counts as the logarithm of its sample count."""
    keys = np.stack([symbols.targets, symbols.source_indices, symbols.is_trajectory, symbols.is_synthetic], axis=1)
    _, key_indices, counts = np.unique(keys, axis=0, return_inverse=True, return_counts=True)
    # Two or three templates are all that a symbol has as pen input, so they count as much as a set of scans.
    weights = (np.log(np.clip(counts, 20, 200)) / counts)[key_indices]
    weights /= np.bincount(symbols.targets, weights)[symbols.targets]
    is_frequent = np.isin(symbols.code_points, list(map(ord, DIGITS + CJK_PUNCTUATION)))
    return _normalize_weights(weights * np.where(is_frequent, _DIGIT_AND_MARK_WEIGHT, 1))


def _normalize_weights(weights: Weights) -> Weights:
    return weights / (float(weights.sum()) or 1)


def _enforce_min_fraction(weights: Weights, is_member: NDArray[np.bool], min_fraction: float) -> None:
    fraction = weights[is_member].sum()
    if 0 < fraction < min_fraction:
        weights *= np.where(is_member, min_fraction / fraction, (1 - min_fraction) / (1 - fraction))
