"""The batch pipeline from paths to results, shared by the command line and the window."""

import os
import time
from collections.abc import Container, Iterable, Iterator
from functools import partial

from ..arrays import GrayImage
from ..errors import ErrorCode, ReadError
from ..imaging.preprocessor import Preprocessor
from ..inputs.discovery import discover_files
from ..inputs.documents import DOCUMENT_SUFFIXES, DocumentPage, iter_pages
from ..inputs.images import wrap_decode_errors
from ..inputs.input_file import InputFile, escape_surrogates, make_failing_input
from ..layout.reading_order import ReadingOrder
from ..layout.sheet import segment_sheet
from ..parallel import map_ordered
from ..recognition.preparation import EncodedImage
from ..recognition.recognizer import Recognizer, StreamInput
from .results import BatchOptions, Result

PageKey = tuple[str, int | None]
# A Result with the page's source and number, and the page's pixels, encoded bytes or read error.
type _LoadedPage = tuple[Result, GrayImage | EncodedImage | ReadError]

_MAX_CONCURRENT_SHEETS = 4  # Each holds a whole page in memory.


def list_inputs(paths: Iterable[str | os.PathLike[str]]) -> list[InputFile]:
    input_files = []
    for path in paths:
        discovered = list(discover_files(path, DOCUMENT_SUFFIXES))
        input_files += discovered or [make_failing_input(os.fspath(path), ErrorCode.NO_INPUTS)]
    return input_files


def recognize_batch(
    input_files: Iterable[InputFile],
    recognizer: Recognizer,
    options: BatchOptions,
    completed_pages: Container[PageKey] = (),
) -> Iterator[Result]:
    """Yield at least one result for each page not in `completed_pages`, in order.

    An unreadable file or page yields one error result.
    """
    pages = (page for input_file in input_files for page in _load_pages(input_file, options, completed_pages))
    # Segmentation runs mostly in OpenCV, which releases the GIL.
    threads = min(recognizer.threads, _MAX_CONCURRENT_SHEETS) if options.layout == "sheet" else 1
    prepared_pages = map_ordered(partial(_prepare_page, recognizer.preprocessor, options), pages, threads)
    inputs = (stream_input for page_inputs in prepared_pages for stream_input in page_inputs)
    for result, prepared, candidates, seconds in recognizer.recognize_stream(inputs, options.top):
        if isinstance(prepared, ReadError):
            result.message, result.error_code = prepared.cause, prepared.code
        else:
            result.normalized_image, result.candidates = prepared, candidates
        result.milliseconds += 1000 * seconds
        yield result


def _load_pages(
    input_file: InputFile, options: BatchOptions, completed_pages: Container[PageKey]
) -> Iterator[_LoadedPage]:
    source = escape_surrogates(input_file.source)
    if (source, None) in completed_pages:
        return
    try:
        start_time = time.perf_counter()
        for page in iter_pages(input_file):
            if (source, page.number) not in completed_pages:
                content = _load_page(page, source, options)
                yield Result(source, page.number, milliseconds=1000 * (time.perf_counter() - start_time)), content
            start_time = time.perf_counter()
    except ReadError as error:
        yield Result(source), error


def _load_page(page: DocumentPage, source: str, options: BatchOptions) -> GrayImage | EncodedImage | ReadError:
    if options.layout == "character" and page.content is not None:
        return EncodedImage(source, page.content)
    try:
        with wrap_decode_errors(source):
            return page.load_color() if options.layout == "sheet" else page.load_gray()
    except ReadError as error:
        return error


def _prepare_page(preprocessor: Preprocessor, options: BatchOptions, loaded: _LoadedPage) -> list[StreamInput[Result]]:
    page, content = loaded
    if isinstance(content, EncodedImage | ReadError):
        return [(page, content, None)]
    start_time = time.perf_counter()
    inputs: list[StreamInput[Result]]
    try:
        with wrap_decode_errors(page.source):
            if options.layout == "sheet":
                inputs = _prepare_cells(preprocessor, options.order, page, content) or [(page, None, None)]
            else:
                inputs = [(page, preprocessor.prepare_character(content, page.source), None)]
    except ReadError as error:
        inputs = [(page, error, None)]
    mean_milliseconds = (page.milliseconds + 1000 * (time.perf_counter() - start_time)) / len(inputs)
    for result, _, _ in inputs:
        result.milliseconds = mean_milliseconds
    return inputs


def _prepare_cells(
    preprocessor: Preprocessor, order: ReadingOrder, page: Result, pixels: GrayImage
) -> list[StreamInput[Result]]:
    return [
        (
            Result(page.source, page.page, cell.row, cell.column, cell.box, cell_position=cell.cell_position),
            None if cell.image is None else preprocessor.normalize_image(cell.image),
            cell.cell_position,
        )
        for cell in segment_sheet(pixels, order)
    ]
