"""Turning a batch's corrections into training samples."""

from collections.abc import Callable

from ..datasets.sample_store import add_samples
from ..errors import ReadError
from .result_store import ResultStore
from .source_images import SourceImageLoader


def add_corrections_as_samples(store: ResultStore, on_error: Callable[[ReadError], None]) -> int:
    """Add each confirmed or corrected result to the sample store, and return their count.

    A result whose source image can no longer be read is passed to `on_error` and skipped.
    """
    loader = SourceImageLoader(store.request.paths)
    sample_count = 0
    for result in store.iter_results("corrected"):
        try:
            sample_count += add_samples([(result.correction, loader.load_training_image(result))])
        except ReadError as error:
            on_error(error)
    return sample_count
