"""Decoding and preprocessing of buffered image files, on a pool thread or in a worker process."""

from collections.abc import Sequence
from typing import NamedTuple

from ..arrays import GrayImage
from ..errors import ReadError
from ..imaging.preprocessor import Preprocessor
from ..inputs.images import decode_gray_image, wrap_decode_errors

# The network's input, None for a blank image, or the error that prevented either.
type PreparedImage = GrayImage | ReadError | None


class EncodedImage(NamedTuple):
    source: str
    content: bytes  # From `get_deferrable_content`.


def prepare_images(preprocessor: Preprocessor, images: Sequence[EncodedImage]) -> list[PreparedImage]:
    prepared: list[PreparedImage] = []
    for source, content in images:
        try:
            with wrap_decode_errors(source):
                prepared.append(preprocessor.prepare_character(decode_gray_image(content), source))
        except ReadError as error:
            prepared.append(error)
    return prepared
