import json

import pytest

from hccr_desktop import Recognizer
from hccr_desktop.runs.events import EventReader
from hccr_desktop.runs.run_directory import Run
from tests.support.synthetic_samples import make_image


def test_demo_runs_every_stage_and_exports_a_working_model(hccr, tmp_path):
    result = hccr("train", "demo", "--out", "run", "--device", "cpu")
    assert result.returncode == 0, result.stderr
    model = Recognizer(result.stdout.splitlines()[-1])
    assert "".join(model.recognize(make_image(char))[0].char for char in "你好中文") == "你好中文"
    rows = {row["stage"]: row for row in json.loads((tmp_path / "run/report.json").read_text())["stages"]}
    assert list(rows) == ["train", "gslre", "cra", "adw", "share", "export"]
    assert rows["export"]["non_zero"] < rows["gslre"]["dense"] < rows["train"]["dense"] / 3
    assert {"recipe.toml", "report.md", "cra.png", "adw.png"} < {path.name for path in (tmp_path / "run").iterdir()}
    assert "already holds a run" in hccr("train", "demo", "--out", "run").stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["demo", "--set", "train.stpes=5"], "unknown key train.stpes; did you mean train.steps?"),
        (["demo", "--set", "adw.ratios=[0.5, 0.5]"], "adw.ratios has 2 ratios"),
        (["base", "--data", "gone"], "gone: No such file"),
        (["base"], "give it with --data"),
        (["paper-cnn9"], "give it with --data"),
        (["huge"], "no recipe is named"),
        (["demo", "--device", "cuda"], "cannot train on cuda"),
    ],
)
def test_usage_error_prints_one_message_before_training(hccr, tmp_path, monkeypatch, arguments, message):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    result = hccr("train", *arguments, "--out", "run")
    assert result.returncode == 2
    assert [message in line for line in result.stderr.splitlines() if line.startswith("hccr:")] == [True]
    assert not (tmp_path / "run/checkpoint.safetensors").exists()


def test_resume_continues_a_stopped_run_from_its_checkpoint(hccr, tmp_path):
    assert "--resume needs --out" in hccr("train", "--resume", "--out", "run").stderr
    overrides = [
        'stages=["train", "export"]',
        "train.steps=1000000",
        "train.batch_size=16",
        "train.validate_every=5",
        "data.validation_samples=16",
    ]
    prepared = hccr("train", "demo", "--out", "run", "--prepare", *(f"--set={item}" for item in overrides))
    assert prepared.returncode == 0, prepared.stderr
    run, stopped_step = Run(tmp_path / "run"), 0
    for event in run.train():
        if event["event"] == "step":
            stopped_step = event["step"]
            run.request_stop()
    reader = EventReader(run.events_file)
    assert reader.read_new_events()[-1]["event"] == "stopped"

    result = hccr("train", "--resume", "--out", "run", "--set", f"train.steps={stopped_step + 3}")
    assert result.returncode == 0, result.stderr
    steps = [event["step"] for event in reader.read_new_events() if event["event"] == "step"]
    assert stopped_step < steps[0] <= steps[-1] == stopped_step + 3
    assert len(Recognizer(result.stdout.splitlines()[-1]).labels) == 20
