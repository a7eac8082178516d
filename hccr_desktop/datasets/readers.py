"""Readers for labeled data: .gnt and .pot files and CHAR/ image directories, zipped or not, and sample stores."""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from ..errors import ReadError
from ..inputs.discovery import discover_files
from ..inputs.images import IMAGE_SUFFIXES
from ..inputs.input_file import InputFile, get_suffix, make_failing_input
from . import sample_store
from .casia import PARSERS
from .samples import Sample


def read_samples(paths: Iterable[str | os.PathLike[str]], on_error: Callable[[ReadError], None]) -> Iterator[Sample]:
    """Yield every sample under `paths`. Pass an unreadable file's error to `on_error`, and continue with the next."""
    files_by_source = {input_file.source: input_file for path in paths for input_file in list_data_files(path)}
    for input_file in files_by_source.values():
        try:
            yield from read_file_samples(input_file)
        except ReadError as error:
            on_error(error)


def list_data_files(path: str | os.PathLike[str]) -> list[InputFile]:
    input_files = list(discover_files(path, IMAGE_SUFFIXES | PARSERS.keys()))
    return input_files or [make_failing_input(os.fspath(path), "contains no .gnt or .pot files and no images")]


def read_file_samples(input_file: InputFile) -> Iterator[Sample]:
    source, suffix = input_file.source, get_suffix(input_file.source)
    if suffix in PARSERS:
        yield from PARSERS[suffix](input_file.read_bytes(), source)
        return
    if suffix == sample_store.STORE_SUFFIX:
        yield from sample_store.read_stored_samples(Path(source))
        return
    path = Path(source).absolute()
    label = path.parent.name.strip()
    if suffix not in IMAGE_SUFFIXES or len(label) != 1:
        input_file.read_bytes()  # Raises a more specific error if the file is missing or unreadable.
        raise ReadError(source, "neither a .gnt or .pot file nor an image in a directory named for its character")
    yield Sample(label, path.stem, input_file, source)
