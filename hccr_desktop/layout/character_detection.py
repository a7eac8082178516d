"""Detection of well-separated characters on a page without cells, by merging connected components."""

import cv2
import numpy as np

from ..arrays import Float64Array, GrayImage
from ..imaging.binarization import compute_cumulative_histogram
from ..imaging.geometry import Box
from ..imaging.resizing import downscale_image

_MAX_COMPONENTS = 20_000


def find_characters(
    page: GrayImage, darkness: GrayImage, noise_threshold: int, downscale_factor: int
) -> tuple[Float64Array, list[GrayImage | None]]:
    """Return each character's box in the coordinates of `darkness`, and its image cropped from `page`.

    `darkness` is the background-subtracted `page`, downscaled by `downscale_factor`.
    """
    histogram = compute_cumulative_histogram(darkness)
    ink_level = histogram.searchsorted(0.1 * histogram[min(noise_threshold, 255)] + 0.9 * histogram[-1])
    foreground = (darkness > max(noise_threshold, 0.22 * ink_level)).view(np.uint8)
    line_mask = _detect_long_lines(foreground)
    foreground = foreground & ~line_mask
    stats = cv2.connectedComponentsWithStats(foreground)[2][1:]
    stats = stats[stats[:, 4] >= 4]
    if len(stats) > _MAX_COMPONENTS:
        raise ValueError(
            f"a page without cells must have at most {_MAX_COMPONENTS} connected components, got {len(stats)}"
        )
    components = np.hstack([stats[:, :2], stats[:, :2] + stats[:, 2:4]]).astype(np.float64)
    boxes = _group_components(components, stats[:, 4].astype(np.float64)) if len(components) else components
    return boxes, [_crop_character(page, line_mask, Box(*box), downscale_factor) for box in boxes.astype(int).tolist()]


def _detect_long_lines(foreground: GrayImage) -> GrayImage:
    """Return a mask of the lines that are much longer than a stroke: ruled lines, frames and the page's edge."""
    min_length = max(foreground.shape) // 3
    line_mask = np.zeros_like(foreground)
    if not _has_long_component(foreground, min_length):
        return line_mask
    segments = cv2.HoughLinesP(foreground, 1, np.pi / 720, min_length // 2, minLineLength=min_length, maxLineGap=2)
    for x0, y0, x1, y1 in [] if segments is None else np.asarray(segments, np.int32).reshape(-1, 4).tolist():
        cv2.line(line_mask, (x0, y0), (x1, y1), (1,), 3)
    # Morphological closing finds the strokes that continue on both sides of a line. They are excluded from the mask.
    strokes = foreground & ~line_mask
    crossings = [cv2.morphologyEx(strokes, cv2.MORPH_CLOSE, np.ones(shape, np.uint8)) for shape in ((11, 1), (1, 11))]
    return np.asarray(line_mask & ~np.asarray(cv2.max(*crossings), np.uint8), np.uint8)


def _has_long_component(foreground: GrayImage, min_length: int) -> bool:
    """Return whether a component is at least `min_length` long, and 6 times as long as the median component.

    The second condition prevents the strokes of a few large characters from being classified as lines.
    """
    sides = np.sort(cv2.connectedComponentsWithStats(foreground)[2][1:, 2:4].max(axis=1))
    sides = sides[sides >= 8]
    return len(sides) > 4 and bool(sides[-1] >= max(min_length, 6 * np.median(sides)))


def _group_components(boxes: Float64Array, areas: Float64Array) -> Float64Array:
    """Merge component `boxes` into character boxes. Each pass re-estimates the character size for the next pass."""
    size = _estimate_character_size(boxes, areas)
    for max_gap_ratio, max_side_ratio in ((0.12, 2.2), (0.2, 1.6), (0.3, 1.4), (0.6, 1.25)):
        boxes, areas = _merge_boxes(boxes, areas, max_gap_ratio * size, max_side_ratio * size)
        size = _estimate_character_size(boxes, areas)
    sides = boxes[:, 2:] - boxes[:, :2]
    is_noise = (areas < 0.012 * size**2) & (sides.max(axis=1) < 0.3 * size)
    is_filled_square = (areas > 0.8 * sides.prod(axis=1)) & (sides.min(axis=1) > 0.6 * sides.max(axis=1))
    is_registration_mark = is_filled_square & (sides.max(axis=1) > 0.25 * size)
    return boxes.compress(~is_noise & ~is_registration_mark, axis=0)


def _estimate_character_size(boxes: Float64Array, areas: Float64Array) -> float:
    sides = (boxes[:, 2:] - boxes[:, :2]).max(axis=1)
    return float(np.quantile(sides, 0.65, weights=areas, method="inverted_cdf"))


def _merge_boxes(
    boxes: Float64Array, areas: Float64Array, max_gap: float, max_side: float
) -> tuple[Float64Array, Float64Array]:
    """Merge pairs of boxes at most `max_gap` apart, nearest first, by union-find.

    A pair is merged if the longer side of its union is at most `max_side`, or at most 10% over that of either box.
    """
    pairs = []
    top_order = boxes[:, 1].argsort()
    boxes, areas = boxes[top_order], areas[top_order]
    for index, box in enumerate(boxes):
        candidates = boxes[index + 1 : boxes[:, 1].searchsorted(box[3] + max_gap, "right")]
        gaps = np.maximum(candidates[:, :2] - box[2:], box[:2] - candidates[:, 2:]).max(axis=1)
        pairs += [(gaps[offset], index, index + 1 + offset) for offset in np.flatnonzero(gaps <= max_gap).tolist()]

    groups = [Box(*box) for box in boxes.astype(int).tolist()]
    parents = list(range(len(groups)))

    def find_root(index: int) -> int:
        while parents[index] != index:
            index = parents[index]
        return index

    for _, index, neighbor_index in sorted(pairs):
        first, second = sorted((find_root(index), find_root(neighbor_index)))
        union = groups[first].union(groups[second])
        if first != second and union.side <= max(max_side, 1.1 * groups[first].side, 1.1 * groups[second].side):
            groups[first], parents[second] = union, first
            areas[first] += areas[second]
    roots = [index for index, parent in enumerate(parents) if parent == index]
    return np.array([groups[index] for index in roots], np.float64), areas[roots]


def _crop_character(page: GrayImage, line_mask: GrayImage, box: Box, downscale_factor: int) -> GrayImage:
    box = box.expand_box(2 + box.side // 16)
    pixels = Box(*(edge * downscale_factor for edge in box)).crop_image(page)
    gray = np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), np.uint8) if pixels.ndim == 3 else pixels
    cropped_mask = box.crop_image(line_mask)
    if cropped_mask.any():
        upscaled_mask = cv2.resize(cropped_mask, gray.shape[::-1], interpolation=cv2.INTER_NEAREST)
        gray = np.where(upscaled_mask, np.uint8(np.median(gray)), gray)
    return downscale_image(gray, max(gray.shape) // 128 or 1)
