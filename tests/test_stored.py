"""tests/stored/N is a data directory with a file of each format that has a version N.

Never regenerate these files: they stand for the ones that users have.
"""

import shutil
from contextlib import closing

import pytest

from hccr_desktop import Recognizer
from hccr_desktop.batch.result_store import ResultStore, list_result_stores
from hccr_desktop.batch.results import BatchOptions
from hccr_desktop.datasets import sample_store
from hccr_desktop.errors import ErrorCode
from hccr_desktop.runs.monitor import RunMonitor
from hccr_desktop.runs.run_directory import list_runs
from hccr_desktop.storage.settings import load_settings
from hccr_desktop.trainer.export.conversion import load_model
from tests.support.paths import STORED_DIRECTORY
from tests.support.synthetic_samples import make_image


def parametrize_versions(name):
    """Run the test on a copy of each stored data directory that contains `name`."""
    versions = sorted(path.parent.name for path in STORED_DIRECTORY.glob(f"*/{name}"))
    assert versions
    return pytest.mark.parametrize("stored_version", versions, indirect=True)


@pytest.fixture(autouse=True)
def stored_version(request, data_directory):
    shutil.copytree(STORED_DIRECTORY / request.param, data_directory, dirs_exist_ok=True)


@parametrize_versions("settings.json")
def test_settings_load_and_select_active_model():
    assert (load_settings().theme, load_settings().accept_after_ms) == ("dark", 600)
    assert Recognizer().path.stem == "small"


@parametrize_versions("models")
def test_model_loads_for_inference_and_training():
    recognizer = Recognizer("small")
    assert recognizer.recognize(make_image("永"))[0].char == "永"
    assert len(load_model(recognizer.path).architecture.ranks) == 6


@pytest.mark.parametrize("stored_version", ["2"], indirect=True)
def test_model_loads_task_and_priors_of_format_2():
    manifest = Recognizer("small").network.manifest
    assert (manifest.task, list(manifest.priors)) == ("classifier", ["all", "simplified"])
    assert manifest.priors["simplified"][manifest.labels.index("永")] == 0.5


@parametrize_versions("samples.sqlite")
def test_sample_store_loads_samples_sources_and_edits():
    trajectory_sample, image_sample = sample_store.read_stored_samples(sample_store.get_store_path())
    assert (trajectory_sample.label, trajectory_sample.writer) == ("永", "Li")
    assert len(trajectory_sample.ink.split_strokes()) == 5
    assert (image_sample.label, image_sample.load_image().shape) == ("和", (88, 88))
    assert sample_store.list_sources() == ["casia"]
    assert sample_store.load_edits(sample_store.get_store_path())["casia/1001-c.pot", 7].dropped


@parametrize_versions("batches")
def test_batch_loads_request_results_corrections_and_thumbnails():
    with closing(ResultStore(*list_result_stores())) as store:
        assert (store.request.paths[:2], store.request.options) == (["a.png", "gone.png"], BatchOptions())
        corrected, failed, *_ = store.iter_results()
        assert (corrected.char, corrected.candidates[0].char) == ("水", "永")
        assert (failed.error_code, failed.message) == (ErrorCode.OTHER, "No such file or directory")
        assert store.get_result(1).normalized_image.any()


@pytest.mark.parametrize("stored_version", ["2"], indirect=True)
def test_batch_loads_every_error_code_of_format_2():
    with closing(ResultStore(*list_result_stores())) as store:
        assert {result.source: result.error_code for result in store.iter_results("errors")} == {
            "gone.png": ErrorCode.OTHER,
            "page.png": ErrorCode.PAGE_IMAGE,
            "empty.png": ErrorCode.EMPTY_FILE,
            "text.png": ErrorCode.NOT_AN_IMAGE,
            "damaged.pdf": ErrorCode.DAMAGED_PDF,
            "encrypted.pdf": ErrorCode.ENCRYPTED_PDF,
            "a.zip/encrypted.png": ErrorCode.ENCRYPTED_ZIP,
            "a.zip/nested.zip": ErrorCode.NESTED_ZIP,
            "empty": ErrorCode.NO_INPUTS,
        }


@parametrize_versions("runs")
def test_stopped_run_resumes():
    monitor = RunMonitor(*list_runs())
    assert (monitor.poll_status(), list(monitor.reports)) == ("stopped", ["train", "gslre", "cra"])
    *events, done = monitor.run.train()
    assert {event["phase"] for event in events if event["event"] == "step"} == {"adw", "share"}
    assert Recognizer(done["model"]).recognize(make_image("永"))[0].char == "永"
