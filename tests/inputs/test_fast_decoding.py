import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image

from hccr_desktop.inputs.fast_decoding import try_fast_decode
from hccr_desktop.inputs.images import enable_draft_mode, open_image, to_grayscale

IMAGE = Image.fromarray(np.random.default_rng(0).integers(256, size=(170, 201, 3), dtype=np.uint8))
ROTATED_EXIF = Image.Exif()
ROTATED_EXIF[ExifTags.Base.Orientation] = 6


def encode_image(image, image_format, **options):
    image.save(buffer := io.BytesIO(), image_format, **options)
    return buffer.getvalue()


def decode_with_general_decoder(content):
    return to_grayscale(enable_draft_mode(open_image(io.BytesIO(content))))


@pytest.mark.parametrize("image_format", ["PNG", "JPEG"])
@pytest.mark.parametrize("mode", ["L", "RGB"])
def test_fast_decoder_matches_general_decoder(image_format, mode):
    content = encode_image(IMAGE.convert(mode), image_format, dpi=(300, 300))  # The RGB PNG has two IDAT chunks.
    np.testing.assert_array_equal(try_fast_decode(content), decode_with_general_decoder(content), strict=True)


@pytest.mark.parametrize(
    ("image_format", "mode", "options"),
    [
        ("PNG", "L", {"transparency": 255}),
        ("PNG", "L", {"exif": ROTATED_EXIF}),
        ("PNG", "P", {}),
        ("PNG", "RGBA", {}),
        ("JPEG", "RGB", {"exif": ROTATED_EXIF}),
        ("JPEG", "CMYK", {}),
        ("BMP", "L", {}),
    ],
)
def test_fast_decoder_returns_none_for_unsupported_images(image_format, mode, options):
    assert try_fast_decode(encode_image(IMAGE.convert(mode), image_format, **options)) is None


@given(st.sampled_from(["PNG", "JPEG"]), st.floats(0, 1), st.binary(max_size=2))
def test_corrupted_image_returns_none_or_matches_general_decoder(image_format, fraction, replacement):
    content = encode_image(IMAGE.crop((0, 0, 30, 20)), image_format)
    offset = int(fraction * len(content))
    damaged = content[:offset] + replacement + (content[offset + len(replacement) :] if replacement else b"")
    if (pixels := try_fast_decode(damaged)) is not None:
        np.testing.assert_array_equal(pixels, decode_with_general_decoder(damaged))
