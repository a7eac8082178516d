"""The preprocessing that a model's manifest declares: from a grayscale image to the network's input."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..arrays import GrayImage
from ..errors import PageError
from .normalization import NORMALIZATION_VERSION, normalize_image
from .page_detection import is_page_image

MAX_INPUT_SIZE = 1024
# By normalization version. Released models depend on their version, so never remove one or change its output.
NORMALIZERS: dict[int, Callable[[GrayImage, int], GrayImage | None]] = {1: normalize_image}


@dataclass(frozen=True, slots=True)
class Preprocessor:
    """Get an existing model's from `Manifest.preprocessor`. The default version is the one for new models."""

    input_size: int
    normalization_version: int = NORMALIZATION_VERSION

    def __post_init__(self) -> None:
        if type(self.input_size) is not int or not 1 <= self.input_size <= MAX_INPUT_SIZE:
            raise ValueError(f"input_size must be an integer between 1 and {MAX_INPUT_SIZE}, got {self.input_size!r}")
        if self.normalization_version not in NORMALIZERS:
            raise ValueError(f"normalization must be one of {list(NORMALIZERS)}, got {self.normalization_version!r}")

    def normalize_image(self, gray: GrayImage) -> GrayImage | None:
        """Return the character as light ink on a black square of side `input_size`, or None for a blank image."""
        return NORMALIZERS[self.normalization_version](gray, self.input_size)

    def normalize_or_blank(self, gray: GrayImage) -> GrayImage:
        """Like `normalize_image`, but return zeros for a blank image."""
        image = self.normalize_image(gray)
        return np.zeros((self.input_size, self.input_size), np.uint8) if image is None else image

    def prepare_character(self, gray: GrayImage, source: str) -> GrayImage | None:
        """Like `normalize_image`, but raise PageError, naming `source`, for an image of several characters."""
        if is_page_image(gray):
            raise PageError(source)
        return self.normalize_image(gray)
