"""Conversion of image files, PIL images and arrays to 8-bit pixels."""

import io
import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from ..arrays import GrayImage
from ..errors import DecodeError, ErrorCode, ReadError
from .fast_decoding import JPEG_SIGNATURE, read_png_size, try_fast_decode
from .input_file import InputFile, make_input_file

type ImageSource = str | os.PathLike[str] | Image.Image | NDArray[Any]

IMAGE_SUFFIXES = frozenset(
    {
        ".bmp",
        ".gif",
        ".heic",
        ".heif",
        ".jfif",
        ".jpeg",
        ".jpg",
        ".pbm",
        ".pgm",
        ".png",
        ".ppm",
        ".tif",
        ".tiff",
        ".webp",
    }
)
_DRAFT_SIDE = 3000
_MAX_CONCURRENT_BYTES = 2**23
_MAX_CONCURRENT_PIXELS = 2**24
MAX_PIXELS = 260_000_000
_TOO_LARGE_MESSAGE = f"larger than the limit of {MAX_PIXELS // 10**6} megapixels"
# Pillow's own limit would reject a 200-megapixel photo. A higher limit or None, set by the host program, is kept.
Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS and max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)


def load_gray_image(image: ImageSource, name: str = "image") -> GrayImage:
    """Raise ReadError on failure, naming the file, or `name` for an image without a path."""
    if isinstance(image, str | os.PathLike):
        return read_gray_image(make_input_file(image))
    with wrap_decode_errors(getattr(image, "filename", "") or name):
        if isinstance(image, np.ndarray):
            return _convert_array_to_grayscale(image)
        if isinstance(image, Image.Image):
            return to_grayscale(image)
    raise ReadError(name, f"expected a path, a PIL image or an array, not {type(image).__name__}")


def read_gray_image(input_file: InputFile) -> GrayImage:
    """Decode the image, or the first page of a multi-page file."""
    loaded = read_or_decode_image(input_file)
    with wrap_decode_errors(input_file.source):
        return decode_gray_image(loaded) if isinstance(loaded, bytes) else loaded


def read_or_decode_image(input_file: InputFile) -> bytes | GrayImage:
    """Return the file's content if `get_deferrable_content` accepts it, and otherwise its decoded first page."""
    with wrap_decode_errors(input_file.source), input_file.open_stream() as file:
        return get_deferrable_content(file) or to_grayscale(enable_draft_mode(open_image(file)))


def get_deferrable_content(file: IO[bytes]) -> bytes | None:
    """Return the content of a buffered PNG or JPEG that is small enough to decode on many threads at once."""
    if not isinstance(file, io.BytesIO) or len(content := file.getvalue()) > _MAX_CONCURRENT_BYTES:
        return None
    if size := read_png_size(content):
        return content if math.prod(size) <= _MAX_CONCURRENT_PIXELS else None
    return content if content.startswith(JPEG_SIGNATURE) else None  # Draft mode bounds a JPEG's decoded size.


def decode_gray_image(content: bytes) -> GrayImage:
    """Call this inside `wrap_decode_errors`."""
    gray = try_fast_decode(content)
    return to_grayscale(enable_draft_mode(open_image(io.BytesIO(content)))) if gray is None else gray


def open_image(file: IO[bytes]) -> Image.Image:
    """Read only the header. Call this, and use the image, inside `wrap_decode_errors`."""
    if not (signature := file.read(8)):
        raise DecodeError(ErrorCode.EMPTY_FILE)
    if signature[4:] == b"ftyp":
        import pi_heif  # Slow to import, and only phone photos need it.

        pi_heif.register_heif_opener()
    image = Image.open(file)
    check_image_size(*image.size)
    return image


def enable_draft_mode(image: Image.Image) -> Image.Image:
    """Configure a JPEG to decode in grayscale and, if it is very large, at a reduced resolution."""
    scale = min(_DRAFT_SIDE / max(image.size), 1)
    image.draft("L", (math.ceil(image.width * scale), math.ceil(image.height * scale)))
    return image


def check_image_size(width: float, height: float) -> None:
    if width * height > MAX_PIXELS:
        raise ValueError(_TOO_LARGE_MESSAGE)


@contextmanager
def wrap_decode_errors(source: str) -> Iterator[None]:
    """Convert any exception to a ReadError for `source`: decoders raise many types on damaged files."""
    try:
        yield
    except ReadError:
        raise
    except UnidentifiedImageError as error:
        raise ReadError(source, ErrorCode.NOT_AN_IMAGE) from error
    except Image.DecompressionBombError as error:
        raise ReadError(source, _TOO_LARGE_MESSAGE) from error
    except Exception as error:
        raise ReadError(source, error) from error


def to_grayscale(image: Image.Image) -> GrayImage:
    """Return 8-bit pixels, with the EXIF orientation applied and any transparency composited onto a background."""
    image = _apply_exif_orientation(image)
    if image.mode.startswith(("I", "F")):
        return _rescale_to_uint8(np.asarray(image))
    if image.has_transparency_data:
        return _composite_on_background(np.asarray(image.convert("RGBA").convert("LA")))
    return np.asarray(image if image.mode == "L" else image.convert("L"))


def to_color(image: Image.Image) -> GrayImage:
    """Like `to_grayscale`, but an opaque color image keeps its three channels."""
    if image.mode not in ("RGB", "RGBA", "P", "CMYK"):
        return to_grayscale(image)
    if image.has_transparency_data and np.asarray(image.convert("RGBA").getchannel("A")).min() < 255:
        return to_grayscale(image)
    return np.asarray(_apply_exif_orientation(image if image.mode == "RGB" else image.convert("RGB")))


def _apply_exif_orientation(image: Image.Image) -> Image.Image:
    image.load()
    return image if image.getexif().get(ExifTags.Base.Orientation, 1) == 1 else ImageOps.exif_transpose(image)


def _convert_array_to_grayscale(array: NDArray[Any]) -> GrayImage:
    if array.ndim not in (2, 3) or array.shape[2:] not in ((), (2,), (3,), (4,)) or array.dtype.kind not in "buif":
        raise ValueError(f"expected grayscale, RGB or RGBA pixels, not {array.dtype} of shape {array.shape}")
    if array.dtype != np.uint8:
        array = _rescale_to_uint8(array)
    return array if array.ndim == 2 else to_grayscale(Image.fromarray(array))


def _rescale_to_uint8(pixels: NDArray[Any]) -> GrayImage:
    """Map the maximum to 255, because high-bit-depth images rarely declare how many bits they use."""
    if not np.isfinite(pixels).all():
        raise ValueError("some pixels are not finite numbers")
    minimum, maximum = float(pixels.min(initial=0)), float(pixels.max(initial=0))
    scaled = (pixels.astype(np.float32) - minimum) * (255 / (maximum - minimum or 1))
    return np.asarray(scaled.round(), np.uint8)


def _composite_on_background(gray_and_alpha: GrayImage) -> GrayImage:
    gray, alpha = cv2.split(gray_and_alpha)
    opaque_mean, opaque_std = (
        value.item() for value in cv2.meanStdDev(gray, mask=cv2.compare(alpha, np.array([127.0]), cv2.CMP_GT))
    )
    # The opaque region is either only ink, which needs a contrasting background, or paper, whose median is used.
    is_only_ink = opaque_std < 8 or alpha.mean() < 64
    background = (0 if opaque_mean > 127 else 255) if is_only_ink else float(np.median(gray[alpha > 127]))
    weight = alpha.astype(np.float32) / 255
    return np.asarray((gray * weight + background * (1 - weight)).round(), np.uint8)
