import zipfile

import numpy as np
import onnx
import pytest
import safetensors.torch
import torch

from hccr_desktop import ReadError, Recognizer
from hccr_desktop.datasets.casia import encode_pot_record
from hccr_desktop.datasets.samples import Trajectory
from hccr_desktop.models.archive import ONNX_MEMBER, STATE_MEMBER, read_manifest, read_member, write_model
from hccr_desktop.models.registry import find_model
from hccr_desktop.models.session import open_session, run_session
from hccr_desktop.recognition.results import REVIEW_THRESHOLD
from hccr_desktop.runs.schema import Architecture
from hccr_desktop.text.lexicon import get_log_frequency
from hccr_desktop.trainer.architectures import build_network
from hccr_desktop.trainer.export.calibration import fit_temperature, summarize_logits
from hccr_desktop.trainer.export.conversion import export_onnx, load_model
from hccr_desktop.trainer.pipeline import run_stages
from tests.support.synthetic_samples import make_image, make_strokes


def compute_probabilities(logits):
    return torch.from_numpy(logits).double().softmax(1).numpy()


@pytest.mark.parametrize("temperature", [0.5, 1.0, 1.6])
def test_calibration_recovers_the_true_temperature(temperature):
    rng = np.random.default_rng(0)
    logits = 3 * rng.standard_normal((20_000, 30), np.float32)
    targets = (logits + rng.gumbel(size=logits.shape)).argmax(1)  # Samples from the softmax.
    batches = map(summarize_logits, np.split(logits * temperature, 4), np.split(targets, 4), strict=True)
    assert fit_temperature(list(batches)) == temperature


@pytest.mark.parametrize(("ambiguous_count", "expected"), [(100, 1.0), (1500, 1.15), (3000, 1.1)])
def test_temperature_rises_for_precision_while_coverage_allows(ambiguous_count, expected):
    # The ambiguous samples are calibrated at a temperature of 1, and fall below the review threshold at 1.125.
    margin = 1.125 * np.log(REVIEW_THRESHOLD / (1 - REVIEW_THRESHOLD))
    logits, targets = np.zeros((10_000, 2), np.float32), np.zeros(10_000, np.int64)
    logits[:, 0] = 30
    logits[:ambiguous_count, 0] = margin
    targets[: round(ambiguous_count / (1 + np.exp(margin)))] = 1
    assert fit_temperature([summarize_logits(logits, targets)]) == expected


def test_histogram_confidences_match_the_softmax_over_many_classes():
    logits = 2 * np.random.default_rng(0).standard_normal((16, 10_886), np.float32)
    logits[:, 0] = np.arange(16)
    confidences = summarize_logits(logits, np.zeros(16, np.int64)).confidences
    for column, temperature in ((0, 0.4), (-1, 2.0)):
        assert confidences[:, column] == pytest.approx(compute_probabilities(logits / temperature).max(1), rel=0.02)


@pytest.mark.parametrize(("sample_count", "expected"), [(199, 1.0), (200, 2.0)])
def test_export_calibrates_only_with_enough_held_out_samples(make_context, tmp_path, sample_count, expected):
    # Every validation label is wrong, so calibration selects the highest temperature.
    (tmp_path / "1.pot").write_bytes(
        encode_pot_record("永", Trajectory.from_strokes(make_strokes("一"))) * sample_count
    )
    overrides = {"data__validation_paths": [str(tmp_path / "1.pot")], "data__validation_samples": 200}
    assert read_manifest(run_stages(make_context(stages=["train", "export"], **overrides))).temperature == expected


def test_export_has_current_weights_and_no_redundant_nodes_or_source_paths():
    architecture = Architecture(input_size=32, widths=[8] * 6, blocks=[0, 0, 0], ranks={"features.2": 4})
    images = np.random.default_rng(0).integers(0, 256, (3, 32, 32), np.uint8)
    for seed in (0, 1):
        torch.manual_seed(seed)
        network = build_network(architecture, 2).eval()
        content = export_onnx(network, 32, ["a", "b"])
        expected = network(torch.from_numpy(images[:, None]) / 255).detach().numpy()
        assert run_session(open_session(content), images) == pytest.approx(expected, abs=1e-5)
        operators = {node.op_type for node in onnx.load_model_from_string(content).graph.node}
        assert operators == {"Conv", "Relu", "Flatten", "Gemm"}
        assert b".py" not in content
        onnx.checker.check_model(content, full_check=True)


@pytest.mark.parametrize(("removed", "added"), [("features.0.norm.weight", None), (None, "features.0.renamed")])
def test_loading_rejects_a_missing_or_unexpected_tensor(tmp_path, removed, added):
    source, path = find_model("tiny"), tmp_path / "damaged.hccr"
    state = safetensors.torch.load(read_member(source, STATE_MEMBER)) | ({added: torch.zeros(1)} if added else {})
    state.pop(removed, None)
    write_model(
        path, read_manifest(source), read_member(source, ONNX_MEMBER), safetensors.torch.save(state), zipfile.ZIP_STORED
    )
    with pytest.raises(ReadError, match=removed or added):
        load_model(path)


def test_shipped_model_loads_into_torch_and_exports_again(make_context, recognizer):
    exported = Recognizer(run_stages(make_context(start="base", stages=["export"], export__calibration_samples=128)))
    assert exported.labels == recognizer.labels
    assert "".join(exported.recognize(make_image(char))[0].char for char in "学习汉字") == "学习汉字"
    assert any("CASIA" in term for term in exported.network.manifest.card["terms"])


def test_prior_is_in_the_onnx_but_not_in_the_training_state(make_context):
    overrides = {"stages": ["train", "export"], "train__steps": 2, "export__int8": False, "export__prior": 0.5}
    path = run_stages(make_context(**overrides))
    blank, recognizer = np.zeros((1, 32, 32), np.uint8), Recognizer(path)
    with torch.no_grad():
        added = recognizer.network.compute_logits(blank) - load_model(path).network(torch.zeros(1, 1, 32, 32)).numpy()
    assert added[0] == pytest.approx([0.5 * get_log_frequency(label) for label in recognizer.labels], abs=0.01)
    assert added[0] == pytest.approx(recognizer.network.manifest.priors["all"], abs=1e-3)


def test_character_set_replaces_the_prior(make_context):
    overrides = {"stages": ["train", "export"], "train__steps": 0, "data__characters": "陈陳A1", "export__prior": 0.5}
    path = run_stages(make_context(**overrides, export__letter_penalty=3.0))

    def compute_log_odds(charset, first, second):
        confidences = {
            item.char: item.confidence for item in Recognizer(path, charset).recognize_strokes(make_strokes("永"))
        }
        return np.log(confidences[first] / confidences[second])

    assert compute_log_odds("all", "陈", "陳") > 1
    assert compute_log_odds("traditional", "陳", "1") > compute_log_odds("all", "陳", "1") + 1
    assert compute_log_odds("latin", "A", "1") == pytest.approx(
        compute_log_odds("all", "A", "1") + 3 + 0.5 * 4.5, abs=0.05
    )
