import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest

from hccr_desktop.batch.corrections import add_corrections_as_samples
from hccr_desktop.batch.result_store import ResultStore, create_result_store
from hccr_desktop.batch.results import BatchOptions, BatchRequest
from hccr_desktop.datasets.sample_store import get_store_path, read_stored_samples
from tests.support.synthetic_samples import make_image


@pytest.fixture
def store(scans, recognizer):
    """Results 1 to 6 are 书书和和永永. Result 1 is corrected and result 5 is confirmed."""
    path = create_result_store(BatchRequest([str(scans)], str(recognizer.path), "all", BatchOptions()))
    subprocess.run([sys.executable, "-m", "hccr_desktop.batch.worker", path], check=True)
    with closing(ResultStore(path)) as store:
        store.set_correction(1, "昼")
        store.set_correction(5, "永")
        yield store


def test_only_reviewed_results_become_samples_and_are_not_duplicated(store):
    for _ in range(2):
        assert add_corrections_as_samples(store, pytest.fail) == 2
    corrected, confirmed = read_stored_samples(get_store_path())
    assert (corrected.label, confirmed.label) == ("昼", "永")
    assert np.array_equal(corrected.load_image(), make_image("书", seed=1))


def test_missing_source_is_reported_and_skipped(store, scans):
    (scans / "书/1.png").unlink()
    errors = []
    assert add_corrections_as_samples(store, errors.append) == 1
    assert [error.source for error in errors] == [str(scans / "书/1.png")]
    assert [sample.label for sample in read_stored_samples(get_store_path())] == ["永"]
