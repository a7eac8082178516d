"""A model's task, input, labels, calibration and card."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, TypedDict, get_args

from ..imaging.normalization import NORMALIZATION_VERSION
from ..imaging.preprocessor import Preprocessor

Task = Literal["classifier"]
TASKS: tuple[Task, ...] = get_args(Task)


class ValidationSummary(TypedDict, total=False):
    samples: int
    set_aside: bool  # False if the samples were also trained on.
    top1: float
    top5: float


class ModelCard(TypedDict, total=False):
    """The keys are the stored JSON keys. A file's unknown keys are preserved."""

    name: str
    description: str
    terms: list[str]  # The license terms of the training data.
    training_samples: int
    validation: ValidationSummary
    recipe: dict[str, Any]
    scores: dict[str, dict[str, float]]  # Percentages, by dataset and metric.


_VALIDATED_CARD_TYPES = {"terms": list, "training_samples": int, "validation": dict, "recipe": dict, "scores": dict}


@dataclass(frozen=True)
class Manifest:
    labels: list[str]
    input_size: int
    # Logits are divided by this before the softmax, which calibrates the confidences.
    temperature: float
    architecture: dict[str, Any]
    card: ModelCard
    # The log prior of each label, by character set. The ONNX logits include the one under "all"; a character set
    # with an entry of its own replaces it. Empty in format 1.
    priors: dict[str, list[float]] = field(default_factory=dict)
    task: Task = "classifier"
    normalization_version: int = NORMALIZATION_VERSION

    def __post_init__(self) -> None:
        # encode() rejects lone surrogates, and join() rejects non-strings.
        if not (isinstance(self.labels, list) and set(map(len, self.labels)) == {1} and "".join(self.labels).encode()):
            raise ValueError("labels must be a non-empty list of single characters")
        _ = self.preprocessor  # Validates input_size and normalization_version.
        if not 0.01 < self.temperature < 100:
            raise ValueError(f"temperature must be between 0.01 and 100, got {self.temperature}")
        for name, value in (("architecture", self.architecture), ("card", self.card), ("priors", self.priors)):
            _check_type(name, value, dict)
        for key, expected_type in _VALIDATED_CARD_TYPES.items():
            _check_type(f"card.{key}", self.card.get(key, expected_type()), expected_type)
        if self.priors and "all" not in self.priors:
            raise ValueError('priors must have the key "all"')
        for charset, prior in self.priors.items():
            if len(prior) != len(self.labels) or not all(map(math.isfinite, prior)):
                raise ValueError(f"priors[{charset!r}] must have {len(self.labels)} finite values")

    @cached_property
    def preprocessor(self) -> Preprocessor:
        return Preprocessor(self.input_size, self.normalization_version)

    def format_scores(self) -> list[str]:
        """Return a line for each dataset in the card's benchmark scores, which only the shipped models have."""
        rows = ((name, row) for name, row in self.card.get("scores", {}).items() if isinstance(row, dict))
        return [f"{name}: {', '.join(f'{key} {value}%' for key, value in row.items())}" for name, row in rows]


def _check_type(name: str, value: object, expected_type: type) -> None:
    if not isinstance(value, expected_type):
        raise ValueError(f"{name} must be of type {expected_type.__name__}, got {type(value).__name__}")
