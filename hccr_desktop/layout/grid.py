"""Detection of the printed cells on a deskewed page.

The holes (background regions enclosed by lines) vote for a cell size. A box of that size is a cell if lines cover
all four of its sides. This skips row gaps, frames, headings and registration marks, and tolerates broken lines.
"""

from collections.abc import Iterator

import cv2
import numpy as np

from ..arrays import Float64Array, GrayImage

# Coverage is the fraction of a box's side that lies on foreground, taken as the minimum over the four sides.
_FULL_COVERAGE = 0.96
_MIN_COVERAGE = 0.8
_MIN_FOREGROUND_FRACTION = 0.08
_NO_CELLS: Float64Array = np.empty((0, 4))


def find_grid(darkness: GrayImage, noise_threshold: int, min_cell_size: int) -> Float64Array:
    """Return one (left, top, right, bottom) row per cell, on the line centers. Empty if there are no printed cells."""
    foreground = np.asarray(cv2.threshold(darkness, noise_threshold, 255, cv2.THRESH_BINARY)[1], np.uint8)
    unassigned = np.ones(foreground.shape, bool)
    grids: list[Float64Array] = []
    for hole_size in _iter_hole_sizes(foreground, unassigned):
        boxes = _find_cells(hole_size, darkness, foreground, unassigned)
        if not len(boxes) or _get_cell_size(boxes) < min_cell_size or not _is_aligned(boxes):
            continue
        # Handwriting and headings also have square holes. Those differ in size from the cells of the first grid,
        # or contain a small fraction of the foreground.
        if grids and not 0.6 < _get_cell_size(boxes) / _get_cell_size(grids[0]) < 2.5:
            continue
        regions = [_to_slices(box) for box in boxes]
        enclosed_area = sum(cv2.countNonZero(foreground[region]) for region in regions)
        if grids or enclosed_area > _MIN_FOREGROUND_FRACTION * cv2.countNonZero(foreground):
            grids.append(_refine_edges(boxes, darkness))
            for region in regions:
                unassigned[region] = False
    return np.vstack([_NO_CELLS, *grids])


def _iter_hole_sizes(foreground: GrayImage, unassigned: np.ndarray) -> Iterator[tuple[int, int]]:
    """Yield the most frequent (width, height) of near-square holes, including one line thickness.

    Only holes in `unassigned` vote. The caller updates that mask between iterations.
    """
    # Opening retains only horizontal and vertical runs, because diagonals and handwriting would split the holes.
    lines = np.maximum(
        *(cv2.morphologyEx(foreground, cv2.MORPH_OPEN, np.ones(shape, np.uint8)) for shape in ((1, 11), (11, 1)))
    )
    left, top, width, height, area = cv2.connectedComponentsWithStats(~lines, connectivity=4)[2][1:].T
    is_near_square = np.minimum(width, height) >= np.maximum(6, np.maximum(width, height) / 2.4)
    is_candidate = is_near_square & (area > width * height / 4)
    for _ in range(4):
        is_candidate &= unassigned[top + height // 2, left + width // 2]
        if not is_candidate.any():
            return
        sizes, counts = np.unique(np.column_stack([width, height])[is_candidate], axis=0, return_counts=True)
        is_similar = (np.abs(sizes[:, None] - sizes) <= 1 + 0.03 * sizes[:, None]).all(axis=2)
        votes = (is_similar @ counts - 1) * sizes.min(axis=1) ** 1.5
        if not votes.any():
            return
        cluster = is_similar[votes.argmax()]
        mean_size = np.average(sizes[cluster], axis=0, weights=counts[cluster])
        hole_width, hole_height = mean_size.round().astype(int).tolist()
        width_error, height_error = np.abs(width - hole_width), np.abs(height - hole_height)
        inliers = np.flatnonzero(is_candidate & (width_error + height_error <= 2 + 0.06 * hole_width))[:200]
        thickness = _measure_line_thickness(lines, left[inliers], top[inliers], height[inliers]) if len(inliers) else 2
        yield hole_width + thickness, hole_height + thickness
        is_candidate &= (width_error > 2 + 0.05 * hole_width) | (height_error > 2 + 0.05 * hole_height)


def _measure_line_thickness(lines: GrayImage, left: np.ndarray, top: np.ndarray, height: np.ndarray) -> int:
    """Return the thickness of the lines to the left of the holes that `left`, `top` and `height` describe."""
    rows = top[:, None] + height[:, None] * np.arange(1, 6) // 6
    scanlines = lines[rows[..., None], (left[:, None, None] - np.arange(24)).clip(0)] > 0
    run_starts = scanlines.argmax(axis=2)[..., None]
    run_lengths = ((scanlines.cumsum(axis=2) == np.arange(1, 25) - run_starts) & scanlines).sum(axis=2)
    return int(np.percentile(run_lengths, 35))


def _find_cells(
    hole_size: tuple[int, int], darkness: GrayImage, foreground: GrayImage, unassigned: np.ndarray
) -> Float64Array:
    """Return the cell boxes. A hole is a cell, or a half or quarter of a cell with guides (田字格, 米字格)."""
    width = _estimate_line_spacing(foreground, hole_size[0], 2)
    height = _estimate_line_spacing(foreground.T, hole_size[1], 2)
    hole_boxes = _match_boxes(foreground, unassigned, width, height)
    merged_width = width if width > 1.7 * height else _estimate_line_spacing(foreground, 2 * width, 3)
    merged_height = height if height > 1.7 * width else _estimate_line_spacing(foreground.T, 2 * height, 3)
    merged_boxes = _match_boxes(foreground, unassigned, merged_width, merged_height)
    if not len(merged_boxes):
        return hole_boxes
    area_ratio = len(merged_boxes) * merged_width * merged_height / max(len(hole_boxes) * width * height, 1)
    if area_ratio > 2 or (area_ratio > 0.75 and _has_guides(merged_boxes, darkness, foreground)):
        return merged_boxes
    return hole_boxes


def _estimate_line_spacing(foreground: GrayImage, initial_spacing: int, search_radius: int) -> int:
    """Return the distance between vertical lines: the lag near `initial_spacing` with the highest autocorrelation."""
    profile = np.diff(foreground.sum(axis=0, dtype=np.float64), prepend=0)
    lags = range(initial_spacing - search_radius, initial_spacing + search_radius + 1)
    return max(lags, key=lambda lag: float(profile[lag:] @ profile[:-lag]))


def _compute_tolerance(cell_size: float) -> int:
    """Return how many pixels a line may deviate from its expected position."""
    return min(max(round(cell_size / 30), 1), 4)


def _match_boxes(foreground: GrayImage, unassigned: np.ndarray, width: int, height: int) -> Float64Array:
    """Return non-overlapping boxes of `width` by `height` in `unassigned` that have at least `_MIN_COVERAGE`."""
    if width >= foreground.shape[1] or height >= foreground.shape[0]:
        return _NO_CELLS
    kernel_size = 2 * _compute_tolerance(min(width, height)) + 1
    horizontal = cv2.blur(cv2.dilate(foreground, np.ones((kernel_size, 1), np.uint8)), (width, 1), anchor=(0, 0))
    vertical = cv2.blur(cv2.dilate(foreground, np.ones((1, kernel_size), np.uint8)), (1, height), anchor=(0, 0))
    coverage = np.minimum(
        np.minimum(horizontal[:-height, :-width], horizontal[height:, :-width]),
        np.minimum(vertical[:-height, :-width], vertical[:-height, width:]),
    )
    unassigned, boxes = unassigned.copy(), []
    for left, top in _rank_corners(coverage, kernel_size).tolist():
        box = np.array([left, top, left + width, top + height])
        interior = _to_slices(box, inset=min(width, height) // 5)
        if unassigned[interior].all() and foreground[interior].mean() < 240:
            unassigned[_to_slices(box)] = False
            boxes.append(box)
    return np.vstack([_NO_CELLS, *boxes])


def _rank_corners(coverage: GrayImage, window_size: int) -> Float64Array:
    """Return the top left corners of candidate boxes, in order of priority.

    Corners aligned with many others, within `window_size`, come first. In each group, `_FULL_COVERAGE` comes first.
    """
    aligned_tiers, unaligned_tiers = [], []
    for min_coverage in (_FULL_COVERAGE, _MIN_COVERAGE):
        corners = cv2.connectedComponentsWithStats((coverage > 255 * min_coverage).view(np.uint8))[3][1:]
        is_aligned = np.ones(len(corners), bool)
        for coordinates in corners.T:
            sorted_coordinates = np.sort(coordinates)
            window_ends = sorted_coordinates.searchsorted(coordinates + window_size / 2, "right")
            neighbor_counts = window_ends - sorted_coordinates.searchsorted(coordinates - window_size / 2)
            is_aligned &= neighbor_counts >= neighbor_counts.max(initial=0) / 2
        aligned_tiers.append(corners[is_aligned])
        unaligned_tiers.append(corners[~is_aligned])
    # Each tier is sorted by x + y, so a true cell precedes, and suppresses, the box that guides form half a cell away.
    return np.vstack([tier[tier.sum(axis=1).argsort()] for tier in aligned_tiers + unaligned_tiers])


def _has_guides(boxes: Float64Array, darkness: GrayImage, foreground: GrayImage) -> bool:
    """Return whether the center lines of `boxes` are guides: lighter than the borders, or crossed by handwriting."""
    width, height = (boxes[0, 2:] - boxes[0, :2]).round().astype(int).tolist()
    origins = boxes[:, :2].round().astype(int).tolist()
    cells, masks = (
        np.stack([page[y : y + height, x : x + width] for x, y in origins if y + height <= len(page)])
        for page in (darkness, foreground)
    )
    darkness_ratios, density_differences = [], []
    for oriented_cells, oriented_masks in ((cells, masks), (cells.transpose(0, 2, 1), masks.transpose(0, 2, 1))):
        side = oriented_cells.shape[2]
        # Index 0 of `profile` is the border, and `side // 2` is the center line.
        profile = np.median(oriented_cells.mean(axis=1), axis=0)
        line_offsets = np.arange(-_compute_tolerance(side), _compute_tolerance(side) + 1)
        darkness_ratios.append(profile[line_offsets + side // 2].sum() / max(profile[line_offsets].sum(), 1))
        band_offsets = np.arange(max(side // 14, 3), max(side // 8, 4))
        band_offsets = np.concatenate([-band_offsets, band_offsets])
        density = oriented_masks.mean(axis=1) / 255
        center_density = density[:, band_offsets + side // 2].mean(axis=1)
        density_differences.append(center_density - density[:, band_offsets].mean(axis=1))
    # Per box, the ink density next to the center lines minus that next to the borders. Near 0 in an empty box.
    differences = np.mean(density_differences, axis=0)
    differences = differences[np.abs(differences) > 0.04]
    # The threshold grows with the standard error of the mean, which is large for few boxes.
    is_crossed = (
        len(differences)
        and (differences > 0).mean() > 0.8
        and differences.mean() > 0.06 + 0.08 / len(differences) ** 0.5
    )
    return bool(max(darkness_ratios) < 0.7 or is_crossed)


def _is_aligned(boxes: Float64Array) -> bool:
    """Return whether over 70% of `boxes` share their top or left coordinate with another box, as printed cells do."""
    origins = boxes[:400, :2]
    tolerance = _compute_tolerance(_get_cell_size(boxes)) + 1
    aligned_counts = (np.abs(origins[:, None] - origins) <= tolerance).any(axis=2).sum(axis=1)
    return bool((aligned_counts > 1).mean() > 0.7)


def _refine_edges(boxes: Float64Array, darkness: GrayImage) -> Float64Array:
    """Move each edge of `boxes` to the center of its line, with sub-pixel precision."""
    refined_boxes = boxes.copy()
    rounded_boxes = boxes.round().astype(int)
    tolerance = _compute_tolerance(_get_cell_size(boxes)) + 1
    offsets = np.arange(-tolerance, tolerance + 1)
    for edge in range(4):
        page, start, end = (darkness, 0, 2) if edge % 2 else (darkness.T, 1, 3)
        columns = np.linspace(rounded_boxes[:, start], rounded_boxes[:, end], 32, endpoint=False, axis=1).astype(int)
        rows = (rounded_boxes[:, edge, None] + offsets).clip(0, len(page) - 1)
        # The median along the line is robust to strokes that cross it.
        profiles = np.median(page[rows[:, :, None], columns[:, None].clip(0, page.shape[1] - 1)], axis=2)
        weights = (profiles - profiles.min(axis=1, keepdims=True)) ** 2 + 1e-6
        refined_boxes[:, edge] = rounded_boxes[:, edge] + weights @ offsets / weights.sum(axis=1)
    return refined_boxes


def _get_cell_size(boxes: Float64Array) -> float:
    """Return the shorter side of `boxes`, which all have the same size."""
    return float((boxes[0, 2:] - boxes[0, :2]).min())


def _to_slices(box: Float64Array, inset: int = 0) -> tuple[slice, slice]:
    left, top, right, bottom = (round(edge) for edge in box.tolist())
    return slice(top + inset, bottom - inset), slice(left + inset, right - inset)
