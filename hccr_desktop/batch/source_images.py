"""Loading of the source image of a result."""

import os
from collections.abc import Iterable
from functools import cached_property

from ..arrays import GrayImage
from ..errors import HccrError, ReadError
from ..imaging.geometry import Box
from ..inputs.documents import iter_pages
from ..inputs.images import load_gray_image, wrap_decode_errors
from ..inputs.input_file import InputFile, escape_surrogates, make_input_file
from ..layout.sheet import segment_sheet
from .pipeline import PageKey, list_inputs
from .results import Result


class SourceImageLoader:
    """Caches the most recent page and its segmentation, because callers request a sheet's cells consecutively."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._paths = list(paths)
        self._cached_page: tuple[PageKey, GrayImage] | None = None
        self._cached_cells: tuple[PageKey, dict[Box, GrayImage | None]] | None = None

    @cached_property
    def _files_by_source(self) -> dict[str, InputFile]:
        return {escape_surrogates(input_file.source): input_file for input_file in list_inputs(self._paths)}

    def get_input_file(self, source: str) -> InputFile:
        if os.path.isfile(source):  # noqa: PTH113 - never raises, even for an invalid name
            return make_input_file(source)
        if source not in self._files_by_source:
            raise ReadError(source, "the file no longer exists")
        return self._files_by_source[source]

    def load_page(self, result: Result) -> GrayImage:
        """Return the whole page, in grayscale or RGB."""
        key, cached = (result.source, result.page), self._cached_page
        if cached is None or cached[0] != key:
            with wrap_decode_errors(result.source):
                pages = iter_pages(self.get_input_file(result.source))
                images = [page.load_color() for page in pages if page.number == result.page]
            if not images:
                raise ReadError(result.source, "the file has changed since it was read")
            self._cached_page = cached = key, images[0]
        return cached[1]

    def load_character(self, result: Result) -> GrayImage:
        page = self.load_page(result)
        return page if result.box is None else result.box.crop_image(page)

    def load_training_image(self, result: Result) -> GrayImage:
        """Return the character in grayscale, without a sheet's printed lines, which training samples must not have."""
        if result.box is not None:
            key = result.source, result.page
            if self._cached_cells is None or self._cached_cells[0] != key:
                self._cached_cells = key, {cell.box: cell.image for cell in segment_sheet(self.load_page(result))}
            if (cell_image := self._cached_cells[1].get(result.box)) is not None:
                return cell_image
        return load_gray_image(self.load_character(result))

    def list_input_files(self) -> Iterable[InputFile]:
        return self._files_by_source.values()


def check_output_is_not_input(output_path: str | os.PathLike[str], input_files: Iterable[InputFile]) -> None:
    if os.path.exists(output_path):  # noqa: PTH110
        for path in {input_file.disk_path for input_file in input_files}:
            if os.path.exists(path) and os.path.samefile(path, output_path):  # noqa: PTH110, PTH121
                raise HccrError(f"{os.fspath(output_path)}: this is one of the inputs, and is never overwritten")
