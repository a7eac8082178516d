import numpy as np
import pytest

from hccr_desktop.datasets.readers import read_samples
from hccr_desktop.datasets.samples import Sample
from hccr_desktop.evaluation.metrics import (
    EvaluationResult,
    compute_accuracy,
    count_top_k_hits,
    evaluate_recognizer,
    find_top_k_classes,
    serialize_evaluation,
)
from tests.support.synthetic_samples import make_image

LOGITS = np.array([[4, 3, 2, 1], [1, 2, 3, 4], [2, 4, 1, 3], [3, 1, 4, 2]], np.float32)
TARGETS = np.array([0, 2, 0, 1])  # Ranked first, second, third and fourth.


def test_top_k_classes_are_sorted_by_descending_logit():
    assert find_top_k_classes(LOGITS, 3).tolist() == [[0, 1, 2], [3, 2, 1], [1, 3, 0], [2, 0, 3]]


def test_top_k_hits_accept_k_above_class_count():
    assert count_top_k_hits(find_top_k_classes(LOGITS, 10), TARGETS, (1, 2, 3, 10)).tolist() == [1, 2, 3, 4]


def test_accuracy_of_no_samples_is_zero():
    assert (compute_accuracy(3, 4), compute_accuracy(0, 0)) == (0.75, 0)


def test_target_absent_from_predictions_is_not_a_hit():
    assert count_top_k_hits(np.array([[7, 8], [8, 7]]), np.array([9, 7]), (1, 5)).tolist() == [0, 1]


def test_evaluation_counts_errors_and_skips_unknown_labels(scans, recognizer):
    (scans / "书").rename(scans / "人")
    (scans / "和").rename(scans / "Ж")
    result = evaluate_recognizer(read_samples([scans], pytest.fail), recognizer, pytest.fail)
    assert (result.sample_count, result.skipped_count, result.top1) == (4, 2, 0.5)
    assert result.confusions == [("人", "书", 2)]
    assert result.top1_including_skipped == 2 / 6


def test_evaluation_uses_candidate_ranks_and_counts_blank_sample_as_error(recognizer):
    image = make_image("永")
    candidates = recognizer.recognize(image, top=11)
    samples = [Sample(candidates[rank].char, "", image, "") for rank in (0, 1, 4, 5, 9, 10)]
    samples += [Sample("永", "", np.full((40, 40), 255, np.uint8), "")] * 2
    result = evaluate_recognizer(samples, recognizer, pytest.fail)
    assert (result.sample_count, result.top1, result.top5, result.top10) == (8, 1 / 8, 3 / 8, 5 / 8)


def test_writer_accuracy_requires_200_samples(recognizer):
    image, blank_image = make_image("永"), np.full((8, 8), 255, np.uint8)
    samples = [Sample("永", "a", image, "")] * 2 + [Sample("永", "a", blank_image, "")] * 198
    samples += [Sample("永", "b", blank_image, "")] * 199
    assert evaluate_recognizer(samples, recognizer, pytest.fail).top1_by_writer == {"a": 0.01}


def test_serialized_evaluation_has_documented_keys():
    result = EvaluationResult(400, 3, 0.5, 0.75, 1.0, {"1001": 0.25}, [("人", "入", 7)])
    assert serialize_evaluation(result) == {
        "samples": 400,
        "skipped": 3,
        "top1": 0.5,
        "top5": 0.75,
        "top10": 1.0,
        "writers": {"1001": 0.25},
        "confusions": [["人", "入", 7]],
    }
