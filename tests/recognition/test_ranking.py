import numpy as np
import pytest

from hccr_desktop.recognition.ranking import rank_candidates, select_top_columns


@pytest.mark.parametrize("class_count", [100, 10_886])
@pytest.mark.parametrize("top", [1, 10, 100])
@pytest.mark.parametrize("decimals", [0, 2, 7], ids=["many ties", "some ties", "no ties"])
def test_top_columns_match_full_sort(class_count, top, decimals):
    logits = np.random.default_rng(0).normal(size=(9, class_count)).round(decimals).astype(np.float32)
    logits[0, -1], logits[1] = 9, 0
    columns = select_top_columns(logits, top)
    np.testing.assert_array_equal(np.take_along_axis(logits, columns, axis=1), -np.sort(-logits)[:, :top])
    assert {len(set(row)) for row in columns.tolist()} == {top}


def test_confidences_are_softmax_over_all_labels():
    logits = np.log(np.array([[1, 6, 3]], np.float32)) + 100
    (candidates,) = rank_candidates(logits, "abc", top=2)
    assert [candidate.char for candidate in candidates] == ["b", "c"]
    assert [candidate.confidence for candidate in candidates] == pytest.approx([0.6, 0.3], abs=1e-4)
