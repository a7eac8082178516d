"""The pages of a file: one for most images, and any number for a PDF or a TIFF."""

import io
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import IO, Any

import cv2
from PIL import Image

from ..arrays import GrayImage
from ..errors import DecodeError, ErrorCode
from .images import (
    IMAGE_SUFFIXES,
    check_image_size,
    enable_draft_mode,
    get_deferrable_content,
    open_image,
    to_color,
    to_grayscale,
    wrap_decode_errors,
)
from .input_file import InputFile

DOCUMENT_SUFFIXES = IMAGE_SUFFIXES | {".pdf"}
MAX_PAGES = 10_000
PDF_DPI = 300

_PDFIUM_LOCK = threading.RLock()  # pdfium is not thread-safe.


@dataclass(frozen=True, slots=True)
class DocumentPage:
    """Load it inside `wrap_decode_errors`, before advancing to the next page."""

    number: int | None  # From 1; None for a single image.
    _load: Callable[[bool], Image.Image]  # The argument says whether grayscale is sufficient.
    content: bytes | None = None  # The encoded file, if it can be decoded later and on another thread.

    def load_color(self) -> GrayImage:
        """Return grayscale or RGB pixels at full resolution."""
        return to_color(self._load(False))

    def load_gray(self) -> GrayImage:
        """Faster than `load_color`. A very large JPEG is decoded at a reduced resolution."""
        return to_grayscale(enable_draft_mode(self._load(True)))


def iter_pages(input_file: InputFile) -> Iterator[DocumentPage]:
    """Raise ReadError if the file does not open. A damaged page raises only when it is loaded."""
    with wrap_decode_errors(input_file.source), input_file.open_stream() as file:
        if content := get_deferrable_content(file):
            yield DocumentPage(None, lambda _: open_image(io.BytesIO(content)), content)
            return
        is_pdf = file.read(5) == b"%PDF-"
        file.seek(0)
        if is_pdf:
            yield from _iter_pdf_pages(file)
            return
        image = open_image(file)
        page_count = getattr(image, "n_frames", 1) if image.format == "TIFF" else 1
        if page_count == 1:
            yield DocumentPage(None, lambda _: image)
        else:
            yield from _iter_numbered_pages(page_count, partial(_load_tiff_page, image))


def _iter_numbered_pages(page_count: int, load: Callable[[int, bool], Image.Image]) -> Iterator[DocumentPage]:
    if page_count > MAX_PAGES:
        raise ValueError(f"more than the limit of {MAX_PAGES:,} pages")
    return (DocumentPage(index + 1, partial(load, index)) for index in range(page_count))


def _load_tiff_page(image: Image.Image, index: int, grayscale: bool) -> Image.Image:
    image.seek(index)
    check_image_size(*image.size)
    return image


def _iter_pdf_pages(file: IO[bytes]) -> Iterator[DocumentPage]:
    import pypdfium2  # Slow to import, and only PDFs need it.

    with _PDFIUM_LOCK:
        try:
            document = pypdfium2.PdfDocument(file)
        except pypdfium2.PdfiumError as error:
            code = ErrorCode.ENCRYPTED_PDF if "password" in str(error) else ErrorCode.DAMAGED_PDF
            raise DecodeError(code) from error
        page_count = len(document)
    try:
        yield from _iter_numbered_pages(page_count, partial(_render_pdf_page, document))
    finally:
        with _PDFIUM_LOCK:
            document.close()


def _render_pdf_page(document: Any, index: int, grayscale: bool) -> Image.Image:
    with _PDFIUM_LOCK:
        page = document[index]
        width, height = page.get_size()
        # Image-to-PDF tools often map one pixel to one point. Such a page is not enlarged past A3 at full resolution.
        scale = min(PDF_DPI / 72, max(5000 / max(width, height), 1))
        check_image_size(width * scale, height * scale)
        bitmap = page.render(scale=scale, rev_byteorder=True)
        # pdfium's own grayscale rendering takes up to five times as long as this.
        pixels = bitmap.to_numpy()
        image = Image.fromarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) if grayscale else pixels[..., :3])
        bitmap.close()
        page.close()
    return image
