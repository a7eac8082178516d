import json
import shutil

import numpy as np
import onnxruntime
import pytest
from typer.testing import CliRunner

from hccr_desktop.cli import app
from hccr_desktop.errors import HccrError
from hccr_desktop.models import registry
from hccr_desktop.storage.settings import load_settings
from tests.support.paths import STORED_DIRECTORY
from tests.support.synthetic_samples import make_image

SMALL_MODEL_PATH = STORED_DIRECTORY / "1" / "models" / "small.hccr"


def list_models(hccr):
    return {row["name"]: row for row in json.loads(hccr("models", "list", "--json").stdout)}


def test_list_describes_active_model(hccr, recognizer):
    (row,) = (row for row in list_models(hccr).values() if row["active"])
    assert row == {
        "name": "base",
        "path": str(recognizer.path),
        "bytes": recognizer.path.stat().st_size,
        "classes": len(recognizer.labels),
        "active": True,
        "card": recognizer.network.manifest.card,
    }


def test_list_reports_damaged_model_and_lists_others(hccr, data_directory):
    (data_directory / "models").mkdir()
    (data_directory / "models" / "damaged.hccr").write_text("not a zip")
    process = hccr("models", "list")
    assert process.returncode == 1
    assert "damaged.hccr" in process.stderr
    assert [line.split(":")[0] for line in process.stdout.splitlines() if " MB" in line] == [
        "* base",
        "  extended",
        "  tiny",
    ]


def test_add_copies_file_under_unused_name_without_activating(hccr, data_directory):
    outputs = [hccr("models", "add", SMALL_MODEL_PATH).stdout for _ in range(2)]
    assert outputs == ["small\n", "small-2\n"]
    assert (data_directory / "models" / "small-2.hccr").read_bytes() == SMALL_MODEL_PATH.read_bytes()
    assert load_settings().model == "base"


def test_use_changes_default_model_and_remove_restores_base(hccr, scans, data_directory):
    shutil.copytree(SMALL_MODEL_PATH.parent, data_directory / "models")
    expected_output = hccr("recognize", "scans", "--format", "jsonl", "--model", SMALL_MODEL_PATH).stdout
    assert hccr("models", "use", "small").returncode == 0
    assert hccr("recognize", "scans", "--format", "jsonl").stdout == expected_output != ""

    assert hccr("models", "remove", "small").returncode == 0
    assert not (data_directory / "models" / "small.hccr").exists()
    assert {name: row["active"] for name, row in list_models(hccr).items()} == {
        "base": True,
        "extended": False,
        "tiny": False,
    }


@pytest.mark.parametrize(
    ("command", "argument"),
    [
        ("use", "unknown"),
        ("use", "damaged"),
        ("add", "missing.hccr"),
        ("add", "truncated.hccr"),
        ("remove", "unknown"),
    ],
)
def test_invalid_argument_exits_with_2_and_changes_nothing(hccr, tmp_path, data_directory, command, argument):
    (tmp_path / "truncated.hccr").write_bytes(SMALL_MODEL_PATH.read_bytes()[:1000])
    (data_directory / "models").mkdir()
    (data_directory / "models" / "damaged.hccr").write_text("not a zip")
    expected_state = registry.list_installed_models(), load_settings()
    process = hccr("models", command, argument)
    assert (process.returncode, process.stdout) == (2, "")
    (error_line,) = process.stderr.splitlines()
    assert argument in error_line
    assert (registry.list_installed_models(), load_settings()) == expected_state


def test_remove_rejects_bundled_model(data_directory, monkeypatch):
    # A temporary directory stands in for the bundled one, so a regression cannot delete a file of the checkout.
    bundled_directory = shutil.copytree(SMALL_MODEL_PATH.parent, data_directory / "bundled")
    monkeypatch.setattr(registry, "BUNDLED_MODEL_DIRECTORY", bundled_directory)
    result = CliRunner().invoke(app, ["models", "remove", "small"])
    assert isinstance(result.exception, HccrError)
    assert "cannot be removed" in str(result.exception)
    assert (bundled_directory / "small.hccr").exists()


def test_exported_onnx_recognizes_prepared_image(hccr, tmp_path, recognizer):
    hccr("models", "export", "base", "-o", "base.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "base.onnx")
    image = recognizer.prepare(make_image("永"))[None, None] / np.float32(255)
    labels = json.loads(session.get_modelmeta().custom_metadata_map["labels"])
    assert labels[session.run(None, {"image": image})[0].argmax()] == "永"
