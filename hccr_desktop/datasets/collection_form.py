"""The collection sheet: an A4 form on which a user writes one prompted character in each cell.

Four ArUco markers locate the page in a scan. A QR code holds the prompts, so any installation can label the cells.
Lengths are in millimeters.
"""

import base64
import math
from collections.abc import Callable

import cv2
import numpy as np

from ..arrays import Float64Array, GrayImage
from ..errors import ReadError
from ..imaging.resizing import downscale_image
from ..inputs.documents import iter_pages
from ..inputs.images import wrap_decode_errors
from ..inputs.input_file import InputFile
from ..layout.cell_extraction import extract_cells

Square = tuple[float, float, float]  # Left, top and side length.

PAGE_SIZE_MM = (210, 297)
CELL_SQUARES: list[Square] = [(17 + 22.6 * column, 66 + 25.6 * row, 18) for row in range(8) for column in range(8)]
MARKER_SQUARES: list[Square] = [(12, 12, 12), (186, 12, 12), (186, 273, 12), (12, 273, 12)]
QR_CODE_SQUARE: Square = (136, 11, 44)

_PAYLOAD_PREFIX = "HCCR1:"
_ARUCO_DICTIONARY = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_5X5_50)
_MARKER_IDS = range(len(MARKER_SQUARES))


def render_markers(prompts: str) -> list[tuple[Square, GrayImage]]:
    """Return the ArUco markers and the QR code of a page, at one pixel per module."""
    payload = _PAYLOAD_PREFIX + base64.b64encode(prompts.encode("gb18030")).decode()
    parameters = cv2.QRCodeEncoder.Params()
    parameters.correction_level = cv2.QRCodeEncoder_CORRECT_LEVEL_M
    images = [
        *(_ARUCO_DICTIONARY.generateImageMarker(marker_id, 7) for marker_id in _MARKER_IDS),
        cv2.QRCodeEncoder.create(parameters).encode(payload),
    ]
    return [
        (square, np.asarray(image, np.uint8))
        for square, image in zip([*MARKER_SQUARES, QR_CODE_SQUARE], images, strict=True)
    ]


def read_collection_form(input_file: InputFile, on_error: Callable[[ReadError], None]) -> list[tuple[str, GrayImage]]:
    """Return (prompt, image) for every filled cell of every page. An unreadable page goes to `on_error`."""
    labeled_images, source = [], input_file.source
    try:
        for page in iter_pages(input_file):
            try:
                with wrap_decode_errors(source if page.number is None else f"{source}, page {page.number}"):
                    labeled_images += _read_page(page.load_gray())
            except ReadError as error:
                on_error(error)
    except ReadError as error:
        on_error(error)
    return labeled_images


def _read_page(page: GrayImage) -> list[tuple[str, GrayImage]]:
    page = downscale_image(page, math.ceil(max(page.shape) / 3600))
    corners, detected_ids, _ = cv2.aruco.ArucoDetector(_ARUCO_DICTIONARY).detectMarkers(page)
    corners_by_id = dict(zip(() if detected_ids is None else detected_ids.ravel().tolist(), corners, strict=True))
    if not corners_by_id.keys() >= set(_MARKER_IDS):
        raise ValueError("not a collection sheet, or one of its four corner markers is missing")
    form_points = np.concatenate([_get_corners(square) for square in MARKER_SQUARES])
    page_points = np.concatenate([corners_by_id[marker_id].reshape(4, 2) for marker_id in _MARKER_IDS])
    form_to_page = cv2.findHomography(form_points, page_points)[0]
    prompts = _decode_prompts(page, np.asarray(form_to_page, np.float64))
    cell_corners = np.array([_get_corners(square) for square in CELL_SQUARES[: len(prompts)]])
    images = extract_cells(page, np.asarray(cv2.perspectiveTransform(cell_corners, form_to_page), np.float64))
    return [(prompt, image) for prompt, image in zip(prompts, images, strict=False) if image is not None]


def _decode_prompts(page: GrayImage, form_to_page: Float64Array) -> str:
    left, top, side = QR_CODE_SQUARE
    # OpenCV's QR detectors are sensitive to resolution, and no single value (pixels per mm) works for every scan.
    for scale in (8, 11, 6, 14):
        crop_to_page = form_to_page @ np.array([[1 / scale, 0, left - 4], [0, 1 / scale, top - 4], [0, 0, 1]])
        size = (int((side + 8) * scale),) * 2
        crop = cv2.warpPerspective(page, crop_to_page, size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
        for detector in (cv2.QRCodeDetectorAruco(), cv2.QRCodeDetector()):
            if (payload := detector.detectAndDecode(crop)[0]).startswith(_PAYLOAD_PREFIX):
                return base64.b64decode(payload.removeprefix(_PAYLOAD_PREFIX)).decode("gb18030")
    raise ValueError("the sheet's QR code cannot be decoded; scan it at 150 dpi or more")


def _get_corners(square: Square) -> Float64Array:
    """Return four (x, y) rows, clockwise from the top left."""
    left, top, side = square
    return np.asarray(np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * side + (left, top), np.float64)
