import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hccr_desktop import Recognizer
from hccr_desktop.imaging.geometry import CellPosition
from hccr_desktop.recognition.geometry_prior import GeometryPrior
from hccr_desktop.text.charsets import DIGITS, load_charset
from tests.support.cell_recognition import recognize_in_cells
from tests.support.synthetic_samples import make_strokes


@pytest.mark.parametrize("model", ["base", "extended", "tiny"])
def test_shipped_models_cover_gb2312_digits_and_punctuation(model):
    recognizer = Recognizer(model)
    assert (
        {*load_charset("gb2312"), *DIGITS, *"，。、；：？！“”（）《》"}
        <= {*recognizer.labels}
        <= load_charset("extended")
    )
    assert [recognizer.recognize_strokes(make_strokes(char, 1))[0].char for char in "鑫婷睿淼"] == [*"鑫婷睿淼"]
    assert recognizer.recognize_strokes([[(0, 0), (6, 0), (2, 10)]])[0].char == "7"


def test_extended_recognizes_traditional_rare_and_latin_characters():
    recognizer = Recognizer("extended")
    assert set(recognizer.labels) == load_charset("extended")
    assert [recognizer.recognize_strokes(make_strokes(char, 1))[0].char for char in "陳龍喆陈"] == [*"陳龍喆陈"]
    letter_a = [[(4, 0), (0, 9)], [(4, 0), (8, 9)], [(2, 6), (6, 6)]]
    assert Recognizer("extended", "latin").recognize_strokes(letter_a)[0].char == "A"


def test_two_taps_are_recognized_as_colon(recognizer):
    assert recognizer.recognize_strokes([[(5, 0)], [(5, 9)]])[0].char == "："


def test_ring_size_in_cell_distinguishes_full_stop_from_zero(recognizer):
    def draw_ring(center, axes):
        return cv2.ellipse(np.zeros((200, 200), np.uint8), center, axes, 10, 0, 360, 255, 7, cv2.LINE_AA)

    results = recognize_in_cells(
        recognizer, [("。", draw_ring((60, 150), (20, 23))), ("0", draw_ring((100, 100), (70, 80)))]
    )
    assert [char for _, char in results] == [*"。0"] * 3


@given(st.floats(0, 3), st.floats(-1, 2))
def test_geometry_prior_is_bounded_and_equal_for_all_hanzi(size, center_y):
    log_odds = GeometryPrior([*"永口0。“："]).compute_log_odds(CellPosition(size, center_y))
    assert log_odds[0] == log_odds[1] and log_odds.max() == 0 and log_odds.min() >= -6


@pytest.mark.parametrize(("size", "center_y", "expected"), [(0.8, 0.5, "永"), (0.2, 0.8, "。"), (0.2, 0.2, "“")])
def test_geometry_prior_favors_label_that_fits_position(size, center_y, expected):
    labels = "永0。“："
    assert labels[GeometryPrior(labels).compute_log_odds(CellPosition(size, center_y)).argmax()] == expected


@pytest.mark.parametrize("model", ["base", "tiny"])
def test_square_is_recognized_as_character_not_radical(model):
    square = [[(0, 0), (0, 9)], [(0, 0), (9, 0), (9, 9)], [(0, 8.5), (9, 8.5)]]
    assert Recognizer(model).recognize_strokes(square)[0].char == "口"
