"""Clutter that a crop from a page may contain beside the character. Images are dark on white."""

import math

import cv2
import numpy as np

from hccr_desktop.arrays import GrayImage

type _Segment = tuple[tuple[float, float], tuple[float, float]]

_SUBPIXEL_BITS = 4
# Below this size in pixels, a one-pixel line is as thick as a stroke.
_MIN_CHARACTER_SIDE = 20


def add_clutter(image: GrayImage, rng: np.random.Generator) -> GrayImage:
    """Crop the character with a random margin, and add borders, guides, a rule, a neighbour's edge or noise."""
    darkest = int(image.min())
    left, top, width, height = cv2.boundingRect((image < (darkest + 510) // 3).view(np.uint8))
    side = max(width, height)
    if side < _MIN_CHARACTER_SIDE or darkest > 235:
        return image
    character = image[top : top + height, left : left + width]
    kind, is_whole_cell = rng.random(), rng.random() < 0.4
    # A whole cell is nearly square; a detector's box follows the character.
    spare = (rng.uniform(1.05, 1.45) * side - np.array((height, width))) if is_whole_cell else np.full(2, 0.16 * side)
    margins = (spare[:, None] * rng.uniform(0.15, 0.85, (2, 2))).astype(int) + 1
    crop = np.pad(character, margins, constant_values=255)

    if kind < 0.08:
        _add_noise_dots(crop, darkest, rng)
    elif kind < 0.2:
        _add_neighbor_edge(crop, character, rng)
    elif kind < 0.3:
        y = len(crop) * (rng.uniform(0.72, 0.97) if rng.random() < 0.8 else rng.uniform(0.03, 0.72))
        rule = ((0, y), (crop.shape[1], y + rng.normal(0, 0.025) * crop.shape[1]))
        _draw_lines(crop, [rule], (255 - darkest) * rng.uniform(0.25, 0.9), rng.random() < 0.25, rng)
    else:
        if kind < 0.68:
            _draw_guides(crop, 255 - darkest, rng.random() < 0.55, rng.random() < 0.6, rng)
        if kind > 0.52:
            is_visible = rng.random(4) < (0.85 if is_whole_cell else 0.5)
            insets = margins.ravel() * rng.uniform(0, 0.5 if is_whole_cell else 1.3, 4)
            _draw_borders(crop, insets.tolist(), is_visible.tolist(), 255 - darkest, rng)
    return np.pad(crop, int(rng.integers(0, 6)), constant_values=255)


def draw_empty_cell(rng: np.random.Generator) -> GrayImage:
    """Return guides, borders or both, with no writing."""
    side = rng.uniform(56, 130)
    cell = np.full((side * rng.uniform(0.92, 1.08, 2)).astype(int), 255, np.uint8)
    contrast, kind = rng.uniform(70, 255), rng.random()
    if kind < 0.8:
        has_diagonals = rng.random() < 0.6
        # Two solid guides with no border are exactly a ruled 十.
        _draw_guides(cell, contrast, has_diagonals, rng.random() < 0.6 or (kind < 0.3 and not has_diagonals), rng)
    if kind > 0.3:
        is_visible = rng.random(4) < 0.85
        _draw_borders(cell, rng.uniform(0, 0.08 * side, 4).tolist(), is_visible.tolist(), contrast, rng)
    if rng.random() < 0.25:
        _add_noise_dots(cell, int(255 - contrast), rng)
    return np.pad(cell, int(rng.integers(0, 6)), constant_values=255)


def _draw_guides(
    image: GrayImage, contrast: float, has_diagonals: bool, is_dashed: bool, rng: np.random.Generator
) -> None:
    height, width = image.shape
    x, y = (rng.normal(0.5, 0.035, 2) * (width, height)).tolist()
    tilt, radius = rng.normal(0, 0.025), max(height, width)
    angles = [tilt + index * math.pi / 4 for index in (range(4) if has_diagonals else (0, 2))]
    offsets = [(radius * math.cos(angle), radius * math.sin(angle)) for angle in angles]
    segments = [((x - dx, y - dy), (x + dx, y + dy)) for dx, dy in offsets]
    _draw_lines(image, segments, contrast * rng.uniform(0.2, 1.0 if is_dashed else 0.7), is_dashed, rng)


def _draw_borders(
    image: GrayImage, insets: list[float], is_visible: list[bool], contrast: float, rng: np.random.Generator
) -> None:
    """`insets` and `is_visible` are in the order top, bottom, left, right."""
    height, width = image.shape
    top, bottom, left, right = insets[0], height - 1 - insets[1], insets[2], width - 1 - insets[3]
    # In a grid the borders run on past the corners; around a lone box they stop there.
    x0, x1, y0, y1 = (left, right, top, bottom) if rng.random() < 0.4 else (0, width, 0, height)
    tilt = rng.normal(0, 0.012) * width
    segments = [
        *(((x0, y - tilt), (x1, y + tilt)) for y in (top, bottom)),
        *(((x + tilt, y0), (x - tilt, y1)) for x in (left, right)),
    ]
    visible = [segment for segment, is_drawn in zip(segments, is_visible, strict=True) if is_drawn]
    thickness = 1 + int(max(height, width) > 70 and rng.random() < 0.3)
    _draw_lines(image, visible, contrast * rng.uniform(0.35, 1.3), False, rng, thickness)


def _draw_lines(
    image: GrayImage,
    segments: list[_Segment],
    contrast: float,
    is_dashed: bool,
    rng: np.random.Generator,
    thickness: int = 1,
) -> None:
    if not segments:
        return
    lines = np.array(segments)
    if is_dashed:
        dash_count = max(int(np.hypot(*(lines[0, 1] - lines[0, 0])) / rng.uniform(4, 11)), 1)
        fractions = (np.arange(dash_count)[:, None] + (0, rng.uniform(0.3, 0.6))) / dash_count
        starts, ends = lines[:, None, None, 0], lines[:, None, None, 1]
        lines = (starts + fractions[..., None] * (ends - starts)).reshape(-1, 2, 2)
    mask = np.zeros_like(image)
    points = list((lines * 2**_SUBPIXEL_BITS).astype(np.int32))
    line_type = cv2.LINE_AA if rng.random() < 0.75 else cv2.LINE_8
    cv2.polylines(mask, points, False, (255,), thickness, line_type, _SUBPIXEL_BITS)
    np.minimum(image, cv2.bitwise_not(cv2.convertScaleAbs(mask, alpha=contrast / 255)), out=image)


def _add_noise_dots(image: GrayImage, darkest: int, rng: np.random.Generator) -> None:
    for x, y, size, shade in rng.random((int(rng.integers(1, 8)), 4)).tolist():
        top, left, side = int(y * len(image)), int(x * image.shape[1]), 1 + int(size * len(image) / 55)
        image[top : top + side, left : left + side] = darkest + int(0.6 * shade * (255 - darkest))


def _add_neighbor_edge(crop: GrayImage, character: GrayImage, rng: np.random.Generator) -> None:
    """Paste the character's own opposite edge at a side of `crop`, as a neighbour in the same ink."""
    turns = int(rng.choice(4, p=(0.38, 0.12, 0.38, 0.12)))
    view, neighbor = np.rot90(crop, turns), np.rot90(character, turns)
    strip = neighbor[:, -max(int(rng.uniform(0.03, 0.11) * neighbor.shape[1]), 1) :]
    top = int(rng.integers(len(view) - len(strip) + 1))
    target = view[top : top + len(strip), : strip.shape[1]]
    np.minimum(target, strip[:, ::-1] if rng.random() < 0.3 else strip, out=target)
