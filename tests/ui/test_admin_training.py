import json
import shutil
from types import SimpleNamespace

import pytest
from PIL import Image
from PySide6.QtCore import Qt

from hccr_desktop import Recognizer
from hccr_desktop.datasets import sample_store
from hccr_desktop.imaging.stroke_rendering import draw_strokes
from hccr_desktop.runs.loading import list_bundled_recipes, load_recipe
from hccr_desktop.runs.run_directory import list_runs, make_run
from hccr_desktop.trainer.checkpoint import Checkpoint
from hccr_desktop.ui.child_process import ChildProcess
from hccr_desktop.ui.window import ADMIN, WRITE
from tests.support.qt_helpers import wait_until, write_strokes
from tests.support.synthetic_samples import make_strokes

# Only bounds a hang: a trainer process can be many times slower on a loaded machine.
TRAINER_TIMEOUT_SECONDS = 1800


def make_unknown_character(seed):
    """Return strokes for 𠈌 (从 above 从), which no shipped model has."""
    return [stroke * (1, 0.5) + (0, top) for top in (0.03, 0.47) for stroke in make_strokes("从", seed)]


def edit_recipe(admin, name=None, **values):
    """Select the recipe `name` and set `values`, whose keys have __ for a dot."""
    admin.show_tab(tab := admin.train)
    wait_until(lambda: tab.root_list.count() and not admin.library.is_loading)
    if name:
        tab.recipe_box.setCurrentIndex(tab.recipe_box.findData(name))
        tab.recipe_box.activated.emit(tab.recipe_box.currentIndex())
    for key, value in values.items():
        tab.form.editors[key.replace("__", ".")].setText(str(value))


@pytest.fixture(autouse=True)
def stop_runs():
    yield
    for run in list_runs():
        run.request_stop()


@pytest.fixture
def child_commands(monkeypatch):
    """Records the commands of ChildProcess instead of running them, which saves the probe's import of torch."""
    commands = []
    monkeypatch.setattr(ChildProcess, "start", lambda _, *command: commands.append(command))
    return commands


def test_personal_model_learns_a_new_class_and_retains_known_ones(child_commands, window, admin, tmp_path):
    admin.show_tab(admin.collect)
    admin.collect.characters_field.setText("𠈌")
    admin.collect.repeat_box.setValue(5)
    for seed in range(1, 6):
        write_strokes(admin.collect.canvas, make_unknown_character(seed))
        admin.collect.save_button.click()
    overrides = {f"{stage}__batch_size": 32 for stage in ("train", "gslre", "adw")}
    overrides |= {"gslre__layer_steps": 1, "gslre__speed_up": 1.2, "data__validation_samples": 64}
    edit_recipe(admin, train__steps=20, gslre__steps=15, adw__steps=20, export__calibration_samples=64, **overrides)
    admin.train.stage_boxes["gslre"].click()
    admin.train.stage_boxes["adw"].click()
    admin.train.start_button.click()
    watch = admin.watch
    wait_until(lambda: watch.run_status != "running", TRAINER_TIMEOUT_SECONDS)
    assert watch.run_status == "done", watch.log_view.toPlainText()
    assert [row[0] for row in watch.report_table.rows] == ["start", "train", "gslre", "adw", "export"]
    assert watch.loss_chart.content[0] and set(map(round, watch.sparsity_chart.content)) == {30}

    # Held out from training: 10 samples of the new class and 30 of known ones, including its components.
    test_strokes = [("𠈌", make_unknown_character(seed)) for seed in range(11, 21)]
    test_strokes += [(char, make_strokes(char, seed)) for char in "从众丛坐永和书天水我" for seed in (11, 12, 13)]
    for index, (char, strokes) in enumerate(test_strokes):
        (directory := tmp_path / "held-out" / char).mkdir(parents=True, exist_ok=True)
        Image.fromarray(draw_strokes(strokes)).save(directory / f"{index}.png")
    sample_store.add_source(str(tmp_path / "held-out"))
    watch.add_model_button.click()
    models = admin.models
    wait_until(lambda: models.table.rows and models.root_box.count() == 2)
    models.root_box.setCurrentIndex(1)
    models.compare_button.click()
    wait_until(lambda: models.accuracies, TRAINER_TIMEOUT_SECONDS)
    # Ignoring the new class scores at most 0.75, and predicting only that class scores 0.25.
    assert 0.7 <= models.accuracies["base"] <= 0.75 and models.accuracies["personal"] >= 0.9
    difference = round(100 * (models.accuracies["personal"] - models.accuracies["base"]), 2)
    assert models.table.rows[-1][-1] == f"{difference} points better than base"

    assert Recognizer().path.stem == window.state.recognizer.path.stem == "base"
    models.activate_button.click()
    window.select_page(WRITE)
    write_strokes(window.write.canvas, make_unknown_character(9))
    assert window.write.candidates.chars[0] == "𠈌"


def test_run_outlives_the_window_and_resumes_after_stop_and_kill(child_commands, window, admin, launch_window):
    edit_recipe(admin, "demo", train__steps=100_000, train__batch_size=16)
    for stage in ("gslre", "cra", "adw", "share"):
        admin.train.stage_boxes[stage].click()
    admin.train.start_button.click()
    (run,) = list_runs()
    wait_until(run.is_running, TRAINER_TIMEOUT_SECONDS)
    window.close()

    (second_window := launch_window()).select_page(ADMIN)
    watch = second_window.admin.watch
    wait_until(lambda: watch.isVisible() and watch.monitor.losses, TRAINER_TIMEOUT_SECONDS)
    watch.stop_button.click()
    wait_until(lambda: watch.run_status == "stopped", TRAINER_TIMEOUT_SECONDS)
    saved_step = Checkpoint.load(run.checkpoint_file).progress.step
    watch.resume_button.click()
    events = watch.monitor.latest_events
    wait_until(lambda: events["stage"]["time"] > events["stopped"]["time"], TRAINER_TIMEOUT_SECONDS)
    watch._processes[run].kill()
    wait_until(lambda: watch.run_status != "running")
    assert "ended suddenly" in watch.status.text()
    assert Checkpoint.load(run.checkpoint_file).progress.step == saved_step > 0
    run.write_recipe(load_recipe(run.recipe_file, {"train.steps": saved_step + 5}))
    watch.resume_button.click()
    wait_until(lambda: watch.run_status != "running", TRAINER_TIMEOUT_SECONDS)
    assert watch.run_status == "done"


def test_probe_process_yields_an_estimate(admin):
    edit_recipe(admin, "demo")
    status = admin.train.environment.status
    wait_until(lambda: status.text() != "Timing this computer...", TRAINER_TIMEOUT_SECONDS)
    assert "The run takes about" in status.text()


def test_estimate_waits_for_the_probe_of_a_cotrained_teacher(child_commands, admin, monkeypatch):
    output = {"gpu": "Example 9", "gpu_lacks": "driver", "images_per_second": 5000, "decomposable": 10, "layers": 15}
    monkeypatch.setattr(ChildProcess, "read_stdout", lambda _: json.dumps(output))
    edit_recipe(admin, "extended-gpu")
    panel, statuses = admin.train.environment, []
    for _ in range(2):
        panel._probe.finished.emit("")
        statuses.append(panel.status.text())
    assert json.loads(child_commands[-1][1])["network"]["widths"] == load_recipe("extended-gpu").teacher.widths
    assert statuses[0] == "Timing this computer..."
    assert statuses[1].startswith("GPU: Example 9. The run takes about")


@pytest.mark.parametrize("name", list_bundled_recipes())
def test_bundled_recipe_passes_through_the_form_unchanged(child_commands, admin, scans, monkeypatch, name):
    monkeypatch.setattr(admin.watch, "start_run", lambda run: None)
    sample_store.add_source(scans)
    edit_recipe(admin, name)
    admin.train.root_list.item(1).setCheckState(Qt.CheckState.Checked)
    assert admin.train.error_label.text() == ""
    admin.train.start_button.click()
    (run,) = list_runs()
    expected = load_recipe(name, {"data.paths": [str(scans)], "data.cleaning": str(run.directory / "cleaning.csv")})
    assert load_recipe(run.recipe_file) == expected


def test_form_is_validated_and_sample_edits_reach_the_run(child_commands, admin, scans, monkeypatch):
    monkeypatch.setattr(admin.watch, "start_run", lambda run: None)
    sample_store.add_source(scans)
    edit_recipe(admin)
    tab = admin.train
    assert not tab.start_button.isEnabled() and "needs samples" in tab.error_label.text()
    admin.library.edit_samples([0], dropped=True)
    tab.root_list.item(1).setCheckState(Qt.CheckState.Checked)
    edit_recipe(admin, train__steps="many")
    assert not tab.start_button.isEnabled() and "train.steps" in tab.error_label.text()
    edit_recipe(admin, train__steps=7)
    tab.start_button.click()
    (run,) = list_runs()
    assert load_recipe(run.recipe_file).train.steps == 7
    assert f"{scans / '书/1.png'},1,drop" in (run.directory / "cleaning.csv").read_text(encoding="utf-8")


def test_overridden_stage_setting_is_disabled(child_commands, admin):
    edit_recipe(admin, "tiny")
    editors = [admin.train.form.editors[key] for key in ("gslre.speed_up", "share.convolution_bits")]
    assert [editor.isEnabled() for editor in editors] == [False, False]
    edit_recipe(admin, gslre__ranks="", share__spacing=0)
    assert [editor.isEnabled() for editor in editors] == [True, True]


def test_full_disk_is_reported(admin, monkeypatch):
    run = make_run("full")
    run.write_recipe(load_recipe("demo"))
    run.events_file.write_text('{"event": "sta')
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=0))
    admin.show_tab(admin.watch)
    assert "The disk is full" in admin.watch.status.text() and admin.watch.resume_button.isVisible()


def test_trainer_is_installed_only_on_request(child_commands, window, monkeypatch):
    monkeypatch.setattr("hccr_desktop.extras.can_train", lambda: False)
    window.select_page(ADMIN)
    edit_recipe(window.admin, "demo")  # Needs no samples, so only the missing trainer disables the button.
    assert not child_commands and not window.admin.train.start_button.isEnabled()
    window.admin.train.environment.install_button.click()
    assert child_commands == [("hccr_desktop.extras", "train")]


def test_bundle_shows_the_source_launcher_instead_of_installing(window, monkeypatch, tmp_path):
    monkeypatch.setattr("hccr_desktop.extras.can_train", lambda: False)
    monkeypatch.setattr("sys._MEIPASS", str(tmp_path), raising=False)
    window.select_page(ADMIN)
    edit_recipe(window.admin)
    panel = window.admin.train.environment
    assert str(tmp_path / "source/installer/start.py") in panel.status.text() and not panel.install_button.isVisible()
