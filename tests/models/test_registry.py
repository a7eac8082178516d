import json
import shutil
import zipfile

import onnx
import pytest

from hccr_desktop import HccrError, ReadError, Recognizer
from hccr_desktop.models import registry
from tests.support.paths import STORED_DIRECTORY

BASE_PATH = registry.BUNDLED_MODEL_DIRECTORY / "base.hccr"


def copy_with_modified_member(target, name, modify, model=BASE_PATH):
    with zipfile.ZipFile(model) as source, zipfile.ZipFile(target, "w") as archive:
        for member in source.namelist():
            archive.writestr(member, modify(source.read(member)) if member == name else source.read(member))
    return target


def test_add_activate_and_remove_model(tmp_path):
    assert registry.add_model(shutil.copy(BASE_PATH, tmp_path / "base.hccr")) == "base-2"
    assert Recognizer().path == BASE_PATH
    registry.activate_model("base-2")
    assert Recognizer().path.stem == "base-2"
    registry.remove_model("base-2")
    assert Recognizer().path == BASE_PATH
    with pytest.raises(HccrError, match="ships with the app"):
        registry.remove_model("base")


def test_shipped_model_card_has_license_terms(recognizer):
    assert any("CASIA" in term for term in recognizer.network.manifest.card["terms"])


@pytest.mark.parametrize(
    ("member", "modify", "cause"),
    [
        ("model.json", lambda _: b"[", "damaged"),
        ("model.json", lambda text: json.dumps(json.loads(text) | {"format": 99}), "newer version"),
        ("model.json", lambda text: json.dumps(json.loads(text) | {"labels": ["一"]}), "labels do not match"),
        ("model.json", lambda text: json.dumps(json.loads(text) | {"labels": ["", ""]}), "damaged"),
        ("model.json", lambda text: json.dumps(json.loads(text) | {"card": {"terms": 5}}), "damaged"),
        ("model.onnx", lambda content: content[:1000], "does not run"),
    ],
)
def test_damaged_model_is_rejected_with_its_path(tmp_path, member, modify, cause):
    with pytest.raises(ReadError, match=f"bad.hccr.*{cause}"):
        registry.add_model(copy_with_modified_member(tmp_path / "bad.hccr", member, modify))
    assert "bad" not in registry.list_installed_models()


def test_network_that_crashes_onnxruntime_is_rejected(tmp_path):
    def make_pooling_output_empty(content):
        model = onnx.load_from_string(content)
        pooling_node = next(node for node in model.graph.node if node.op_type == "MaxPool")
        next(attribute for attribute in pooling_node.attribute if attribute.name == "ceil_mode").i = 0
        return model.SerializeToString()

    small_model_path = STORED_DIRECTORY / "1/models/small.hccr"
    with pytest.raises(ReadError, match=r"bad\.hccr: the model's network"):
        registry.add_model(
            copy_with_modified_member(tmp_path / "bad.hccr", "model.onnx", make_pooling_output_empty, small_model_path)
        )


def test_external_weights_are_rejected(tmp_path, monkeypatch):
    def externalize_weights(content):
        onnx.save(onnx.load_from_string(content), "outside.onnx", save_as_external_data=True, location="weights.bin")
        return (tmp_path / "outside.onnx").read_bytes()

    monkeypatch.chdir(tmp_path)
    with pytest.raises(ReadError, match="does not run"):
        Recognizer(copy_with_modified_member(tmp_path / "bad.hccr", "model.onnx", externalize_weights))
