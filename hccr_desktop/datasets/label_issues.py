"""Ranking of samples that may be mislabeled, crossed out, or have stray strokes."""

import math
import random
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from ..arrays import Float32Array, GrayImage
from ..errors import ReadError
from ..imaging.geometry import Box
from ..models.session import OnnxModel
from .sample_edits import SampleEdit
from .samples import Sample, Trajectory
from .stray_strokes import find_crop_candidates
from .strikethrough_detection import compute_negative_log_likelihood, extract_features, predict_log_odds

IssueKind = Literal["mislabelled", "crossed out", "stray strokes"]

_RESERVOIR_SIZE = 1200  # Images that the strikethrough classifier is fitted on.
# When the model errs, the true label's logit is close to the top one. A wrong label's is lower by more than this.
_MISLABEL_MARGIN = 2.5
# A strikethrough also causes a misclassification, so above these log-odds it takes precedence over other kinds.
_STRIKETHROUGH_OVERRIDE_LOG_ODDS = 4


@dataclass(frozen=True, slots=True)
class LabelIssue:
    sample_index: int
    score: float  # A sample that scores above 0 should be reviewed.
    kind: IssueKind
    predicted_label: str
    box: Box | None = None  # The crop that excludes the stray strokes.


def rank_label_issues(
    indexed_samples: Iterable[tuple[int, Sample]], network: OnnxModel, on_error: Callable[[ReadError], None]
) -> list[LabelIssue]:
    """Return each sample's most likely issue, by descending score. Skip samples whose label the model lacks."""
    class_indices = {label: index for index, label in enumerate(network.manifest.labels)}
    issues, features, rng = [], [], random.Random(0)
    reservoir: list[GrayImage] = []
    for sample_index, sample in indexed_samples:
        if sample.label in class_indices:
            try:
                issue, image, logits = _score_sample(sample_index, sample, class_indices[sample.label], network)
            except ReadError as error:
                on_error(error)
                continue
            issues.append(issue)
            features.append(extract_features(image, logits))
            # Reservoir sampling: a uniform sample of a stream of unknown length.
            slot = len(reservoir) if len(reservoir) < _RESERVOIR_SIZE else rng.randrange(len(issues))
            if slot < _RESERVOIR_SIZE:
                reservoir[slot : slot + 1] = [image]
    strikethrough_log_odds = predict_log_odds(np.array(features), reservoir, network).tolist() if issues else []
    merged_issues = (
        replace(issue, score=max(log_odds, issue.score), kind="crossed out")
        if log_odds > min(issue.score, _STRIKETHROUGH_OVERRIDE_LOG_ODDS)
        else issue
        for issue, log_odds in zip(issues, strikethrough_log_odds, strict=True)
    )
    return sorted(merged_issues, key=lambda issue: -issue.score)


def _score_sample(
    sample_index: int, sample: Sample, class_index: int, network: OnnxModel
) -> tuple[LabelIssue, GrayImage, Float32Array]:
    """Return the highest-scoring mislabel or stray-stroke issue, the normalized image, and its logits."""
    if not isinstance(sample.ink, Trajectory):
        sample = replace(sample, ink=sample.load_image())
    crops = find_crop_candidates(sample)
    variants = [sample, *(SampleEdit(box=box).apply_to(sample) for box, _ in crops)]
    images = np.stack([network.manifest.preprocessor.normalize_or_blank(variant.load_image()) for variant in variants])
    logits = network.compute_logits(images)
    original_loss, *crop_losses = (compute_negative_log_likelihood(row, class_index) for row in logits)
    predicted_label = network.manifest.labels[logits[0].argmax()]
    mislabel_score = float(logits[0].max() - logits[0, class_index]) - _MISLABEL_MARGIN
    issues = [LabelIssue(sample_index, mislabel_score, "mislabelled", predicted_label)]
    for (box, gap), crop_loss in zip(crops, crop_losses, strict=True):
        if crop_loss < min(original_loss + 0.3, 3):  # Removing a genuine stroke raises the loss.
            score = max(20 * gap + 2 * math.log(original_loss / crop_loss), mislabel_score + 0.1)
            issues.append(LabelIssue(sample_index, score, "stray strokes", predicted_label, box))
    return max(issues, key=lambda issue: issue.score), images[0].copy(), logits[0]
