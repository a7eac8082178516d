import numpy as np
import pytest

from hccr_desktop import Candidate, Recognizer
from hccr_desktop.recognition.interactive import CELL_SIDE, compute_cell_position, recognize_input
from tests.support.synthetic_samples import make_image, make_strokes


def make_cell_strokes(char):
    return [(CELL_SIDE * stroke).tolist() for stroke in make_strokes(char)]


def make_ring(center, radius):
    angles = np.linspace(-1.5, -8, 24)
    return [(center + radius * np.stack([0.85 * np.cos(angles), np.sin(angles)], axis=1)).tolist()]


@pytest.mark.parametrize("make_input", [make_cell_strokes, make_image])
def test_strokes_and_images_are_recognized(recognizer, make_input):
    result = recognize_input(recognizer, make_input("永"), top=3)
    assert (result.candidates[0].char, len(result.candidates), result.is_rejected) == ("永", 3, False)
    assert result.normalized_image.shape == (recognizer.network.manifest.input_size,) * 2


@pytest.mark.parametrize("handwriting", [[], [[]], np.full((50, 50), 255, np.uint8)])
def test_blank_input_has_no_candidates(recognizer, handwriting):
    result = recognize_input(recognizer, handwriting)
    assert (result.candidates, result.normalized_image, result.is_rejected) == ([], None, False)


def test_cell_position_is_relative_to_the_cell():
    assert compute_cell_position([[(100, 600), (300, 700)], [(200, 900)]]) == (0.3, 0.75)


def test_cell_position_separates_full_stop_from_large_ring(recognizer):
    assert recognize_input(recognizer, make_ring((300, 720), 80)).candidates[0].char == "。"
    assert recognize_input(recognizer, make_ring((500, 500), 300)).candidates[0].char in "0Oo〇"


@pytest.mark.parametrize(("previous_char", "expected"), [("", "巳"), ("自", "己"), ("早", "已")])
def test_previous_char_reranks_without_causing_rejection(recognizer, monkeypatch, previous_char, expected):
    candidates = [Candidate("巳", 0.5), Candidate("己", 0.25), Candidate("已", 0.25)]
    monkeypatch.setattr(Recognizer, "classify", lambda *_: [candidates])
    result = recognize_input(recognizer, make_cell_strokes("己"), previous_char)
    assert (result.candidates[0].char, result.is_rejected) == (expected, False)


def test_low_confidence_is_rejected(recognizer, monkeypatch):
    monkeypatch.setattr(Recognizer, "classify", lambda *_: [[Candidate("己", 0.49)]])
    assert recognize_input(recognizer, make_cell_strokes("己")).is_rejected
