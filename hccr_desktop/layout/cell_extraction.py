"""Extraction of cell images from a page. Grid lines are removed, and strokes that cross them are preserved."""

import cv2
import numpy as np

from ..arrays import Float64Array, GrayImage
from ..imaging.binarization import compute_cumulative_histogram, estimate_noise_threshold, subtract_background
from ..imaging.geometry import Box, CellPosition
from ..imaging.localization import find_character_bbox
from ..imaging.resizing import downscale_image
from .guides import measure_guides

# Each cell is warped to `_CELL_SIZE` pixels on its shorter side, plus `_MARGIN` for strokes that extend outside it.
_CELL_SIZE = 96
_MARGIN = 18
_BORDER = _MARGIN + 7  # The cell's own grid lines lie within this distance of the image's edge.
_MAX_SAMPLED_CELLS = 48
_MIN_INK_AREA = 24  # In pixels. A comma has about twice this area.
_MIN_STROKE_AREA = 70
_CLOSING_LENGTH = 9
_CLOSING_KERNELS = (
    np.ones((_CLOSING_LENGTH, 1), np.uint8),
    np.ones((1, _CLOSING_LENGTH), np.uint8),
    np.eye(_CLOSING_LENGTH - 2, dtype=np.uint8),
    np.eye(_CLOSING_LENGTH - 2, dtype=np.uint8)[::-1].copy(),
)
_DILATION_KERNEL = np.ones((3, 3), np.uint8)


def select_contrast_channel(page: GrayImage, corners: Float64Array) -> GrayImage:
    """Return the color channel with the highest contrast between handwriting and grid lines.

    For example, red lines are almost invisible in the red channel. A grayscale `page` is returned unchanged.
    """
    if page.ndim == 2:
        return page
    sampled_corners = corners[_sample_indices(len(corners), 200)]
    cells = np.stack([_warp_cell(page, quad, (_CELL_SIZE, _CELL_SIZE)) for quad in sampled_corners])
    background = np.median(cells[:, ::8, ::8], axis=(1, 2))
    borders = np.median(cells[:, :_BORDER, _MARGIN:-_MARGIN:4], axis=2).min(axis=1)
    interiors = cells[:, _BORDER:-_BORDER:2, _BORDER:-_BORDER:2]
    line_contrast = np.median(background - borders, axis=0)
    ink_contrast = np.percentile(background - np.percentile(interiors, 2, axis=(1, 2)), 95, axis=0)
    # `interiors` also contain guide lines, so `ink_contrast` is discounted by the contrast of the lines.
    return np.asarray(cv2.extractChannel(page, int(np.argmax(ink_contrast - 0.7 * line_contrast))), np.uint8)


def extract_cells(page: GrayImage, corners: Float64Array) -> list[GrayImage | None]:
    """Return a dark-on-light image of the handwriting in each cell, or None for an empty cell.

    `corners` has shape (cell_count, 4, 2), clockwise from the top left.
    """
    sides = np.linalg.norm(corners[:, [1, 3]] - corners[:, :1], axis=2)
    factor = max(int(np.median(sides) / _CELL_SIZE + 0.35), 1)
    page, corners = downscale_image(page, factor), (corners + 0.5) / factor - 0.5
    scaled_sides = sides / sides.min(axis=1, keepdims=True) * _CELL_SIZE
    width, height = np.median(scaled_sides, axis=0).round().astype(int).tolist()
    cells = np.stack(
        [subtract_background(_warp_cell(page, quad, (width, height)), _CELL_SIZE // 3) for quad in corners]
    )
    sampled_cells = cells[_sample_indices(len(cells), _MAX_SAMPLED_CELLS)]
    noise_threshold = estimate_noise_threshold(compute_cumulative_histogram(np.vstack(list(sampled_cells)))) + 4
    guides = measure_guides(sampled_cells, _MARGIN, noise_threshold)

    cleaned_cells = [_remove_grid_lines(cell, guides, noise_threshold) for cell in cells]
    peaks = [int(cv2.blur(ink[_BORDER:-_BORDER, _BORDER:-_BORDER], (3, 3)).max()) for ink, _ in cleaned_cells]
    # Peaks are compared with the maximum, which is valid even if only one cell of the sheet has handwriting.
    ink_peaks = [peak for peak in peaks if peak > 0.4 * max(peaks)] or [0]
    ink_threshold = max(0.25 * float(np.median(ink_peaks)), 1.3 * noise_threshold)
    return [_isolate_character(ink, residue_mask, ink_threshold) for ink, residue_mask in cleaned_cells]


def measure_cell_position(cell: GrayImage) -> CellPosition | None:
    """Return the size and position of the character in `cell`, which is an image from `extract_cells`."""
    ink = cv2.normalize(~cell, np.empty_like(cell), 255, 0, cv2.NORM_INF)
    box = find_character_bbox(np.asarray(ink, np.uint8), 1)
    return box and CellPosition.from_boxes(box, Box(_MARGIN, _MARGIN, cell.shape[1] - _MARGIN, cell.shape[0] - _MARGIN))


def _sample_indices(count: int, max_samples: int) -> np.ndarray:
    return np.random.default_rng(0).permutation(count)[:max_samples]


def _warp_cell(page: GrayImage, quad: Float64Array, size: tuple[int, int]) -> GrayImage:
    width, height = size
    target = np.array([[0, 0], [width, 0], [0, height]], np.float32) + _MARGIN
    matrix = cv2.getAffineTransform(quad[[0, 1, 3]].astype(np.float32), target)
    output_size = (width + 2 * _MARGIN, height + 2 * _MARGIN)
    return np.asarray(cv2.warpAffine(page, matrix, output_size, borderMode=cv2.BORDER_REPLICATE), np.uint8)


def _remove_grid_lines(cell: GrayImage, guides: GrayImage, noise_threshold: int) -> tuple[GrayImage, GrayImage]:
    """Return the darkness image `cell` without its borders and `guides`, and a mask of possible line residue."""
    row_profile = _measure_border_profile(cell, noise_threshold)
    column_profile = _measure_border_profile(cell.T, noise_threshold)
    lines = np.maximum(np.maximum(row_profile[:, None], column_profile), guides)
    line_mask = cv2.threshold(lines, noise_threshold, 255, cv2.THRESH_BINARY)[1]
    if not line_mask.any():
        return cell, np.zeros_like(cell)
    # Ink over a light line is darker than the line alone, so inverting the alpha blend recovers it.
    ink = cv2.divide(cv2.subtract(cell, lines), np.maximum(~lines, 64), scale=255)

    # A line as dark as the ink occludes it. A stroke parallel to the line remains in the difference of blurred images.
    blurred_cell, blurred_lines = (cv2.GaussianBlur(image, (0, 0), 1.8) for image in (cell, lines))
    restored = cv2.addWeighted(blurred_cell, 3, blurred_lines, -3, 0)
    # Morphological closing reconnects a stroke that continues on both sides of the line.
    masked_cell = cv2.subtract(cell, line_mask)
    for kernel in _CLOSING_KERNELS:
        restored = cv2.max(restored, cv2.morphologyEx(masked_cell, cv2.MORPH_CLOSE, kernel))
    residue_mask = cv2.dilate(line_mask, _DILATION_KERNEL, iterations=2)
    return np.asarray(cv2.max(ink, cv2.min(restored, cell)), np.uint8), np.asarray(residue_mask, np.uint8)


def _measure_border_profile(cell: GrayImage, noise_threshold: int) -> GrayImage:
    """Return the darkness of horizontal lines in each pixel row: the cell's borders, a frame, or an adjacent cell's."""
    sorted_rows = np.sort(cell[:, _MARGIN:-_MARGIN:3], axis=1)
    medians = sorted_rows[:, sorted_rows.shape[1] // 2].copy()
    # Scanned lines are uneven and have gaps, so rows near a line use the 7/8 quantile, capped by the nearby medians.
    dilated_medians = cv2.dilate(medians[None], np.ones((1, 5), np.uint8))[0]
    profile = np.minimum(sorted_rows[:, sorted_rows.shape[1] * 7 // 8], dilated_medians)
    profile[_BORDER:-_BORDER] = 0
    profile[profile <= noise_threshold] = 0
    return np.asarray(profile, np.uint8)


def _isolate_character(ink: GrayImage, residue_mask: GrayImage, ink_threshold: float) -> GrayImage | None:
    """Retain the connected components with over half their area in the cell, except for line residue."""
    foreground = (ink > ink_threshold).view(np.uint8)
    label_count, label_output = cv2.connectedComponents(foreground, ltype=cv2.CV_16U)
    label_image = np.asarray(label_output, np.uint16)
    if label_count == 1:
        return None
    cell_mask = np.zeros(ink.shape, bool)
    cell_mask[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN] = True
    pixel_indices = np.flatnonzero(foreground)
    labels = label_image.ravel()[pixel_indices]
    areas = np.bincount(labels, minlength=label_count)
    inside_areas = np.bincount(labels, cell_mask.ravel()[pixel_indices], label_count)
    ink_areas = np.bincount(labels, (cell_mask & (residue_mask == 0)).ravel()[pixel_indices], label_count)
    # A stroke along a guide, as 一 usually is, lies entirely in `residue_mask`, but is much larger than any residue.
    interior_mask = np.zeros(ink.shape, bool)
    interior_mask[_BORDER:-_BORDER, _BORDER:-_BORDER] = True
    is_dark_interior = interior_mask.ravel()[pixel_indices] & (ink.ravel()[pixel_indices] > 1.5 * ink_threshold)
    dark_areas = np.bincount(labels, is_dark_interior, label_count)
    ink_areas = np.where(dark_areas >= _MIN_STROKE_AREA, inside_areas, ink_areas)
    is_retained = (inside_areas > 0.5 * areas) & (ink_areas >= 3)
    if ink_areas[is_retained].sum() < _MIN_INK_AREA:
        return None
    # A component that touches the image's edge has merged with an adjacent character, and is clipped to `cell_mask`.
    touches_edge = np.zeros(label_count, bool)
    touches_edge[np.concatenate([label_image[0], label_image[-1], label_image[:, 0], label_image[:, -1]])] = True
    character_mask = np.zeros(ink.size, np.uint8)
    is_character = is_retained[labels] & (cell_mask.ravel()[pixel_indices] | ~touches_edge[labels])
    character_mask[pixel_indices[is_character]] = 255
    dilated_mask = cv2.dilate(character_mask.reshape(ink.shape), _DILATION_KERNEL, iterations=2)
    return ~np.asarray(np.minimum(ink, dilated_mask), np.uint8)
