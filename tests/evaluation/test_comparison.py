import pytest

from hccr_desktop.datasets import sample_store
from hccr_desktop.datasets.sample_index import SampleIndex
from hccr_desktop.datasets.samples import Sample
from hccr_desktop.errors import ReadError
from hccr_desktop.evaluation import comparison
from tests.support.synthetic_samples import make_image


def test_label_outside_model_classes_counts_as_error():
    # Two correct labels, a wrong one, and one that no shipped model has.
    samples = [Sample(label, "", make_image(char), "") for label, char in zip("永和马𠈌", "永和书从", strict=True)]
    assert comparison.compare_models(["base", "tiny"], lambda: samples) == {
        "base": pytest.approx(0.5),
        "tiny": pytest.approx(0.5),
    }


def test_selection_is_a_sorted_reproducible_subset_of_one_root(scans):
    sample_store.add_samples([("人", make_image("人"))])
    sample_store.add_source(str(scans))
    sample_index = SampleIndex()
    assert comparison.select_samples(sample_index, 1).tolist() == [1, 2, 3, 4, 5, 6]
    subset = comparison.select_samples(sample_index, 1, max_count=4).tolist()
    assert len(subset) == 4 and subset == sorted(set(subset) - {0})
    assert subset == comparison.select_samples(sample_index, 1, max_count=4).tolist()


def test_unreadable_sample_aborts_comparison(scans):
    sample_store.add_source(str(scans))
    sample_index = SampleIndex()
    indices = comparison.select_samples(sample_index, 1)
    (scans / "永/1.png").write_bytes(b"not an image")
    with pytest.raises(ReadError, match=r"1\.png"):
        comparison.compare_models(["base"], lambda: comparison.iter_selected_samples(sample_index, indices))


def test_corrupt_model_is_reported_among_profiles(data_directory, recognizer):
    (data_directory / "models").mkdir()
    (data_directory / "models" / "corrupt.hccr").write_bytes(b"not a model")
    profiles = comparison.profile_installed_models()
    assert isinstance(profiles["corrupt"], ReadError)
    assert profiles["base"].manifest.labels == recognizer.labels


@pytest.mark.parametrize(("accuracy", "expected"), [(0.975, 2.5), (0.9, -5.0), (0.95001, 0.0)])
def test_difference_is_in_percentage_points(accuracy, expected):
    assert comparison.compute_difference_in_points(accuracy, 0.95) == expected
