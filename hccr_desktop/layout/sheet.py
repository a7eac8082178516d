"""Segmentation of a page into cells: ruled sheets, forms with boxes, and well-separated characters on plain paper."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from ..arrays import Float64Array, GrayImage
from ..imaging.binarization import (
    compute_cumulative_histogram,
    estimate_noise_threshold,
    is_light_on_dark,
    subtract_background,
)
from ..imaging.geometry import Box, CellPosition
from ..imaging.resizing import downscale_image
from .cell_extraction import extract_cells, measure_cell_position, select_contrast_channel
from .character_detection import find_characters
from .deskew import apply_homography, estimate_deskew_transform
from .grid import find_grid
from .reading_order import ReadingOrder, sort_reading_order

_MAX_ANALYSIS_SIZE = 1800  # In pixels. A page with a longer side is downscaled for layout analysis.
_MIN_CELL_SIZE = 28  # In the page's pixels, before downscaling.


@dataclass(frozen=True, slots=True)
class Cell:
    """The region for one character. `row` and `column` are 1-based, from the top left. `box` is in page pixels."""

    row: int
    column: int
    box: Box
    image: GrayImage | None  # Dark on light, without the printed lines. None if the cell is empty.
    cell_position: CellPosition | None  # None if the cell is empty, or the page has no printed cells.


def segment_sheet(page: GrayImage, order: ReadingOrder = "rows") -> list[Cell]:
    """Return the cells of a grayscale or RGB `page`, in reading order."""
    downscale_factor = math.ceil(max(page.shape) / _MAX_ANALYSIS_SIZE)
    downscaled = downscale_image(page, downscale_factor)
    if is_light_on_dark(_compute_channel_minimum(downscaled)):
        page, downscaled = ~page, ~downscaled
    # The minimum over channels preserves colored lines, which can have low contrast in grayscale.
    darkness = subtract_background(_compute_channel_minimum(downscaled), max(max(downscaled.shape) // 40, 25))
    noise_threshold = estimate_noise_threshold(compute_cumulative_histogram(darkness)) + 5
    if not (darkness > noise_threshold).any():
        return []

    homography, deskewed_size = estimate_deskew_transform(darkness > noise_threshold)
    deskewed = np.asarray(cv2.warpPerspective(darkness, homography, deskewed_size), np.uint8)
    boxes = find_grid(deskewed, noise_threshold, max(_MIN_CELL_SIZE // downscale_factor, 14))
    if len(boxes):
        inverse_homography = np.linalg.inv(homography).astype(np.float64)
        corners = _to_page_coordinates(apply_homography(_get_corners(boxes), inverse_homography), downscale_factor)
        images = extract_cells(select_contrast_channel(page, corners), corners)
        cell_positions = [None if image is None else measure_cell_position(image) for image in images]
    else:
        boxes, images = find_characters(page, darkness, noise_threshold, downscale_factor)
        corners = _to_page_coordinates(_get_corners(boxes), downscale_factor)
        cell_positions = [None] * len(images)

    page_size = page.shape[1::-1]
    bounds = np.hstack([corners.min(axis=1).clip(0, page_size), (corners.max(axis=1) + 1).clip(0, page_size)])
    return [
        Cell(row, column, Box(*bounds[index].round().astype(int).tolist()), images[index], cell_positions[index])
        for index, row, column in sort_reading_order(boxes, order)
    ]


def _compute_channel_minimum(pixels: GrayImage) -> GrayImage:
    return pixels if pixels.ndim == 2 else np.asarray(np.minimum.reduce(cv2.split(pixels)), np.uint8)


def _get_corners(boxes: Float64Array) -> Float64Array:
    """Return the four corners of each box, clockwise from the top left."""
    return boxes[:, [[0, 1], [2, 1], [2, 3], [0, 3]]]


def _to_page_coordinates(points: Float64Array, downscale_factor: int) -> Float64Array:
    return (points + 0.5) * downscale_factor - 0.5
