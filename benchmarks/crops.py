"""Crops as a page reader cuts them: characters among cell lines, empty cells, and pairs of neighbours.

The lines are drawn here with Pillow, independently of the trainer's clutter.
"""

import json
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from hccr_desktop.arrays import GrayImage
from hccr_desktop.imaging.binarization import is_light_on_dark

CELL_KINDS = ("borders", "田字格", "米字格")
_SUPERSAMPLING = 3


def draw_cell(kind: str, side: int, contrast: float, rng: np.random.Generator) -> GrayImage:
    """Return a printed cell, cut up to 5% off its borders so that some are outside the crop. Guides are dashed."""
    size = side * _SUPERSAMPLING
    cell = Image.new("L", (size, size), 255)
    draw = ImageDraw.Draw(cell)
    left, top, right, bottom = (size * (np.array((0.03, 0.03, 0.97, 0.97)) + rng.uniform(-0.05, 0.05, 4))).tolist()
    shade, width = round(255 - contrast * rng.uniform(0.5, 1)), round(size * rng.uniform(0.012, 0.022))
    for line in ((0, top, size, top), (0, bottom, size, bottom), (left, 0, left, size), (right, 0, right, size)):
        draw.line(line, shade, width)
    x, y = (left + right) / 2, (top + bottom) / 2
    guides = [(left, y, right, y), (x, top, x, bottom), (left, top, right, bottom), (right, top, left, bottom)]
    for guide in guides[: 2 * CELL_KINDS.index(kind)]:
        for dash in np.linspace(guide[:2], guide[2:], 26).reshape(-1, 4).tolist():
            draw.line(dash, shade, round(0.7 * width))
    return np.asarray(cell.rotate(rng.uniform(-2, 2), Image.Resampling.BILINEAR, fillcolor=255).reduce(_SUPERSAMPLING))


def paste_into_cell(image: GrayImage, kind: str, rng: np.random.Generator) -> GrayImage:
    """The character's longer side fills 70 to 90% of the cell."""
    character = ~image if is_light_on_dark(image) else image
    side = round(max(character.shape) / rng.uniform(0.7, 0.9))
    cell = draw_cell(kind, side, 255 - float(np.percentile(character, 3)), rng).copy()
    top, left = ((side - np.array(character.shape)) * rng.uniform(0.3, 0.7, 2)).astype(int)
    target = cell[top : top + character.shape[0], left : left + character.shape[1]]
    np.minimum(target, character, out=target)
    return cell


def crop_neighbor_pairs(pages_directory: Path) -> Iterator[tuple[str, GrayImage]]:
    """Yield the text and the joint box of every two neighbours. Each page has a .json of its lines' boxes."""
    for path in sorted(pages_directory.glob("*.json")):
        page = np.asarray(Image.open(path.with_suffix(".png")).convert("L"))
        for line in json.loads(path.read_bytes()):
            for first, second in pairwise(line):
                if first["char"] and second["char"]:
                    boxes = np.array([first["box"], second["box"]])
                    (left, top), (right, bottom) = boxes.min(axis=0)[:2], boxes.max(axis=0)[2:]
                    yield first["char"] + second["char"], page[top:bottom, left:right]
