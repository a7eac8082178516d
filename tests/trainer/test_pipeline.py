import sys
from dataclasses import replace

import pytest
import torch

from hccr_desktop import Recognizer
from hccr_desktop.runs.run_directory import Run
from hccr_desktop.trainer import loop
from hccr_desktop.trainer.checkpoint import Checkpoint
from hccr_desktop.trainer.context import TrainingContext
from hccr_desktop.trainer.pipeline import run_stages
from tests.support.synthetic_samples import make_image


class SimulatedKill(Exception):
    pass


COTRAINING = {"distil__cotrain": True, "teacher__input_size": 32, "teacher__widths": [8, 16, 16, 16, 32, 16]}


@pytest.mark.parametrize(
    "variant",
    [{}, {"gslre__supervision": "local", "share__spacing": 0.5, "share__latent_steps": 7, **COTRAINING}],
    ids=["default", "local supervision, latent steps and co-training"],
)
def test_repeatedly_killed_run_matches_an_uninterrupted_one(make_context, monkeypatch, variant):
    overrides = {"train__steps": 12, "adw__steps": 8, "data__validation_samples": 16, **variant}
    run_stages(uninterrupted := make_context("uninterrupted", **overrides))
    save, saves, phases = TrainingContext.save_checkpoint, [], set()

    def save_and_kill(self):
        save(self)
        saves.append(None)
        if len(saves) % 3 == 0:
            phases.add(sum(name.endswith("report") for name in self.progress.finished_phases))
            raise SimulatedKill

    monkeypatch.setattr(loop, "_CHECKPOINT_INTERVAL_SECONDS", 0)
    monkeypatch.setattr(loop, "_REPORT_INTERVAL_SECONDS", 0)
    monkeypatch.setattr(TrainingContext, "save_checkpoint", save_and_kill)
    while True:
        try:
            run_stages(resumed := make_context("interrupted", **overrides))
            break
        except SimulatedKill:
            pass
    assert phases >= {0, 1, 2, 3, 4}
    torch.testing.assert_close(resumed.network.state_dict(), uninterrupted.network.state_dict())


@pytest.mark.skipif(sys.platform != "linux", reason="gloo on loopback is set up for Linux")
def test_two_processes_match_one_process(make_recipe, tmp_path, monkeypatch):
    """The match is approximate: each process uses the batch normalization statistics of its half of the batch."""
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    overrides = {"train__optimiser": "sgd", "train__batch_size": 1024, "train__rate": 0.01}
    trained = {}
    for name, processes, steps in [("start", 1, 0), ("one", 1, 3), ("two", 2, 3)]:
        run = Run(tmp_path / name)
        run.write_recipe(make_recipe(stages=["train", "export"], train__steps=steps, **overrides))
        assert list(run.train(processes))[-1]["event"] == "done", run.log_file.read_text()
        trained[name] = Checkpoint.load(run.checkpoint_file).groups["network"]["classifier.weight"]
    serial, parallel = (trained[name] - trained["start"] for name in ("one", "two"))
    assert (serial - parallel).norm() < 0.03 * serial.norm()


@pytest.mark.skipif(sys.platform != "linux", reason="gloo on loopback is set up for Linux")
def test_two_processes_stop_together(make_recipe, tmp_path, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    run = Run(tmp_path)
    run.write_recipe(make_recipe(train__steps=100_000, train__validate_every=100_000))
    events = []
    for event in run.train(processes=2):
        events.append(event)
        if event["event"] == "step":
            run.request_stop()
    assert [event["event"] for event in events if event["event"] != "step"] == ["start", "stage", "stopped"]
    assert Checkpoint.load(run.checkpoint_file).progress.step == events[-2]["step"]


def test_data_workers_do_not_change_the_batches(make_context):
    without_workers, with_workers = (make_context(name, train__steps=6) for name in ("serial", "parallel"))
    for context, worker_count in ((without_workers, 0), (with_workers, 2)):
        context.hardware = replace(context.hardware, worker_count=worker_count)
        loop.run_phase(context, "train", loop.Objective(context, context.recipe.train))
    torch.testing.assert_close(with_workers.network.state_dict(), without_workers.network.state_dict())


def test_student_learns_from_the_teacher_alone(make_context, recognizer):
    student = make_context(distil__teacher="base", distil__weight=1.0, stages=["train", "export"], train__steps=80)
    student.corpus.training.targets[:] = 0  # With constant labels, only the teacher distinguishes the classes.
    model = Recognizer(run_stages(student))
    assert "".join(model.recognize(make_image(char))[0].char for char in "一人口永和") == "一人口永和"


def test_cotraining_writes_a_teacher_that_the_student_has_learned_from(make_context):
    path = run_stages(make_context(**COTRAINING, distil__weight=1.0, stages=["train", "export"], train__steps=120))
    for model in map(Recognizer, (path, path.with_name("demo-teacher.hccr"))):
        assert "".join(model.recognize(make_image(char))[0].char for char in "一人口永和") == "一人口永和"


def test_latent_steps_keep_weights_on_the_grid_and_pruned_weights_at_zero(make_context):
    overrides = {
        "stages": ["adw", "share", "export"],
        "adw__ratios": [0.5],
        "share__spacing": 0.5,
        "share__latent_rate": 0.1,
    }
    weights = []
    for latent_steps in (0, 20):
        run_stages(trained := make_context(str(latent_steps), **overrides, share__latent_steps=latent_steps))
        weights.append(trained.network.classifier.weight.detach())
    codes = weights[1] / (weights[0].abs().max() / 63)
    torch.testing.assert_close(codes, codes.round(), atol=1e-3, rtol=0)
    assert (weights[0] != weights[1]).any() and (weights[1] == 0).float().mean() >= 0.5
