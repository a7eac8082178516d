"""Comparing models by latency, and by accuracy on the same samples."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from ..arrays import Int64Array
from ..datasets.sample_index import SampleIndex
from ..datasets.samples import Sample
from ..errors import ReadError
from ..models.manifest import Manifest
from ..models.registry import list_installed_models
from ..models.session import OnnxModel
from ..recognition.recognizer import Recognizer
from .latency import summarize_latency, time_calls
from .metrics import evaluate_recognizer

MAX_SAMPLE_COUNT = 20_000
_TIMED_CALL_COUNT = 30


@dataclass(frozen=True)
class ModelProfile:
    manifest: Manifest
    latency_ms: float  # The median for one image.


def profile_installed_models() -> dict[str, ModelProfile | ReadError]:
    """Return each model's profile by name, or the error if it cannot be opened."""
    return {name: _profile_model(path) for name, path in list_installed_models().items()}


def select_samples(sample_index: SampleIndex, root_index: int | None, max_count: int = MAX_SAMPLE_COUNT) -> Int64Array:
    """Return the sorted indices of a reproducible random subset of the samples under `root_index`."""
    return np.sort(np.random.default_rng(0).permutation(sample_index.find_matching(root_index))[:max_count])


def iter_selected_samples(sample_index: SampleIndex, indices: Int64Array) -> Iterator[Sample]:
    """Raises ReadError for an unreadable sample, since skipping it for one model would bias a comparison."""
    return (sample for _, sample in sample_index.iter_samples(indices, _raise_error))


def compare_models(model_names: Iterable[str], load_samples: Callable[[], Iterable[Sample]]) -> dict[str, float]:
    """Return each model's top-1 accuracy. `load_samples` is called once for each model.

    A label outside a model's classes counts as an error, so all accuracies have the same denominator.
    """
    return {
        name: evaluate_recognizer(load_samples(), Recognizer(name), _raise_error).top1_including_skipped
        for name in model_names
    }


def compute_difference_in_points(accuracy: float, baseline_accuracy: float) -> float:
    """Return `accuracy - baseline_accuracy` in percentage points, rounded to two decimals."""
    return round(100 * (accuracy - baseline_accuracy), 2)


def _profile_model(path: Path) -> ModelProfile | ReadError:
    try:
        model = OnnxModel(path)
    except ReadError as error:
        return error
    blank_batch = np.zeros((1, model.manifest.input_size, model.manifest.input_size), np.uint8)
    latency = summarize_latency(time_calls(partial(model.compute_logits, blank_batch), _TIMED_CALL_COUNT))
    return ModelProfile(model.manifest, latency.median_ms)


def _raise_error(error: ReadError) -> None:
    raise error
