import pytest

from hccr_desktop.datasets import sample_store
from hccr_desktop.datasets.sample_edits import SampleEdit
from hccr_desktop.datasets.sample_index import SampleIndex
from hccr_desktop.errors import HccrError
from hccr_desktop.runs.creation import RunRequest, create_run, create_run_with_snapshot, resolve_recipe
from hccr_desktop.runs.loading import load_recipe
from hccr_desktop.runs.run_directory import list_runs
from tests.support.synthetic_samples import make_image


@pytest.fixture
def sample_index(scans):
    """Root 0 has the stored samples 人 and 大; root 1 is `scans`."""
    sample_store.add_samples([(char, make_image(char)) for char in "人大"])
    sample_store.add_source(str(scans))
    return SampleIndex()


def test_snapshot_includes_edits_and_ignores_later_changes(sample_index, scans):
    sample_index.apply_edits({0: SampleEdit(label="入"), 2: SampleEdit(dropped=True)})
    run = create_run_with_snapshot(RunRequest("personal", {"train.steps": 7}, [0, 1]), sample_index)
    sample_store.add_samples([("天", make_image("天"))])
    sample_index.apply_edits({1: SampleEdit(dropped=True), 3: SampleEdit(dropped=True)})

    recipe = load_recipe(run.recipe_file)
    snapshot_path, cleaning_path = run.directory / "samples.sqlite", run.directory / "cleaning.csv"
    assert list_runs() == [run]
    assert recipe.train.steps == 7
    assert (recipe.data.paths, recipe.data.cleaning) == ([str(snapshot_path), str(scans)], str(cleaning_path))
    assert [sample.label for sample in sample_store.read_stored_samples(snapshot_path)] == ["入", "大"]
    assert cleaning_path.read_text(encoding="utf-8").splitlines()[1:] == [f"{scans / '书/1.png'},1,drop,"]


def test_unselected_store_is_not_copied(sample_index, scans):
    run = create_run_with_snapshot(RunRequest("personal", root_indices=[1]), sample_index)
    assert load_recipe(run.recipe_file).data.paths == [str(scans)]
    assert not (run.directory / "samples.sqlite").exists()


def test_empty_root_is_left_out_of_paths():
    assert resolve_recipe(RunRequest("personal", root_indices=[0]), SampleIndex()).data.paths == []


def test_failed_snapshot_leaves_no_directory(sample_index, data_directory, monkeypatch):
    def raise_disk_full(target):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(sample_store, "export_samples", raise_disk_full)
    with pytest.raises(OSError, match="No space"):
        create_run_with_snapshot(RunRequest("personal", root_indices=[0]), sample_index)
    assert list((data_directory / "runs").iterdir()) == []


def test_directory_with_checkpoint_requires_resume(tmp_path):
    run = create_run(load_recipe("demo"), tmp_path)
    run.checkpoint_file.touch()
    changed_recipe = load_recipe("demo", {"train.steps": 7})
    with pytest.raises(HccrError, match="--resume"):
        create_run(changed_recipe, tmp_path)
    assert load_recipe(run.recipe_file).train.steps != 7
    create_run(changed_recipe, tmp_path, resume=True)
    assert load_recipe(run.recipe_file).train.steps == 7


def test_unrelated_recipe_file_is_not_overwritten(tmp_path):
    (tmp_path / "recipe.toml").write_text("seed = 1")
    with pytest.raises(HccrError, match="would be overwritten"):
        create_run(load_recipe("demo"), tmp_path)
    assert (tmp_path / "recipe.toml").read_text() == "seed = 1"
