import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from hccr_desktop import ReadError
from hccr_desktop.imaging.normalization import normalize_image
from hccr_desktop.imaging.stroke_rendering import draw_strokes
from tests.support.synthetic_samples import make_image, make_strokes


def compute_similarity(first, second):
    blurred = [cv2.GaussianBlur(normalize_image(image, 64), (0, 0), 1.5).ravel() for image in (first, second)]
    return np.corrcoef(blurred)[0, 1]


def add_shading(image):
    return (image * np.linspace(0.45, 1, image.shape[1])).astype(np.uint8)


def add_distant_noise(image):
    padded = np.pad(image, 100, constant_values=255)
    padded[12:15, 20:23] = 0
    return padded


@pytest.mark.parametrize(
    "transform",
    [
        lambda image: ~image,
        lambda image: image // 8 + 200,
        lambda image: np.pad(image, ((900, 200), (100, 1500)), constant_values=255),
        lambda image: cv2.resize(image, None, fx=12, fy=12),
        add_shading,
        add_distant_noise,
    ],
    ids=["inverted", "faint", "wide margin", "large", "shaded", "distant noise"],
)
@pytest.mark.parametrize("char", "永一口点")
def test_normalization_is_invariant_to_image_transforms(char, transform):
    assert compute_similarity(make_image(char), transform(make_image(char))) > 0.93


def test_different_characters_have_low_similarity():
    assert compute_similarity(make_image("永"), make_image("口")) < 0.5


@pytest.mark.parametrize("char", "永一")
def test_strokes_and_scans_agree(char):
    assert compute_similarity(make_image(char), draw_strokes(make_strokes(char))) > 0.93


@pytest.mark.parametrize("level", [0, 128, 255])
def test_blank_image_normalizes_to_none(level):
    noisy = (level + np.random.default_rng(0).normal(0, 2, (120, 120))).clip(0, 255).astype(np.uint8)
    assert normalize_image(noisy, 64) is None
    assert normalize_image(add_shading(np.full((120, 120), level, np.uint8)), 64) is None


@given(arrays(np.uint8, array_shapes(min_dims=2, max_dims=2, min_side=0, max_side=300)), st.integers(24, 108))
def test_any_image_normalizes_to_square_or_none(pixels, size):
    normalized = normalize_image(pixels, size)
    assert normalized is None or (
        normalized.shape == (size, size) and normalized.dtype == np.uint8 and normalized.any()
    )


@given(st.floats(1e-3, 1e6), st.floats(-1e4, 1e4))
def test_stroke_rendering_is_invariant_to_scale_and_offset(scale, offset):
    strokes = make_strokes("永")
    assert (
        compute_similarity(draw_strokes(strokes), draw_strokes([stroke * scale + offset for stroke in strokes])) > 0.99
    )


@pytest.mark.parametrize("strokes", [[[(0, 0, 0)]], [(1, 2), (3, 4)], [[(0, float("nan"))]], [["ab"]]])
def test_malformed_strokes_are_rejected(strokes):
    with pytest.raises(ReadError, match="strokes"):
        draw_strokes(strokes)
