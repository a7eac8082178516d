"""Synthetic sheets of every kind that `segment_sheet` supports, with given characters and simulated scan artifacts."""

import io
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from hccr_desktop.arrays import GrayImage
from hccr_desktop.storage.paths import FONT_PATH

SHEET_KINDS = ("composition", "squares", "tian", "mi", "form", "plain")
LINE_COLORS = {"red": (222, 78, 78), "green": (70, 165, 105), "gray": (150, 150, 150), "1-bit": (0, 0, 0)}


@dataclass(frozen=True)
class SheetStyle:
    kind: str
    color: str = "red"
    cell_size: int = 80
    rows: int = 8
    columns: int = 10
    has_dashed_guides: bool = True
    has_frame: bool = True
    skew_degrees: float = 0.0
    perspective: float = 0.0
    page_size: tuple[int, int] | None = None  # (width, height). None fits the page to the grid.


@dataclass(frozen=True)
class Sheet:
    content: bytes  # A JPEG, or a PNG if the style's color is "1-bit".
    centers: NDArray[np.float64]  # The (x, y) of every cell, in row-major order.


def make_sheet(style: SheetStyle, crops: Sequence[GrayImage | None], rng: np.random.Generator) -> Sheet:
    """Render a sheet. `crops` has one entry per cell: a tightly cropped light-on-black image, or None for no ink."""
    cell_size = style.cell_size
    gap_x, gap_y = {"composition": (0, 0.28), "form": (0.2, 0.6), "plain": (0.45, 0.55)}.get(style.kind, (0, 0))
    pitch = np.array([1 + gap_x, 1 + gap_y]) * cell_size
    extent = pitch * (style.columns - 1, style.rows - 1) + cell_size
    width, height = style.page_size or (1.08 * extent + (2.6 * cell_size, 4.2 * cell_size)).astype(int).tolist()
    origin = ((width, height) - extent) / 2 + (0, 0.4 * cell_size)
    corners = (origin + np.indices((style.rows, style.columns))[::-1].reshape(2, -1).T * pitch).round().astype(int)

    template = Image.new("RGB", (width, height), "white")
    if style.kind != "plain":
        _draw_template(ImageDraw.Draw(template), style, corners)
    page = np.array(template)
    for corner, crop in zip(corners, crops, strict=True):
        if crop is not None:
            _draw_character(page, crop, corner + cell_size / 2, cell_size, style.color == "1-bit", rng)
    return _simulate_scan(page, corners + cell_size / 2, style, rng)


def _draw_template(draw: ImageDraw.ImageDraw, style: SheetStyle, corners: NDArray[np.int64]) -> None:
    cell_size, color = style.cell_size, LINE_COLORS[style.color]
    thickness = max(round(cell_size / 45), 1)
    guides = [((0, 0.5), (1, 0.5)), ((0.5, 0), (0.5, 1)), ((0, 0), (1, 1)), ((1, 0), (0, 1))]
    guide_count = {"tian": 2, "mi": 4}.get(style.kind, 0)
    for corner in corners:
        for start, end in np.array(guides[:guide_count]).reshape(-1, 2, 2) * cell_size + corner:
            for offset, length in [(dash / 8, 0.07) for dash in range(8)] if style.has_dashed_guides else [(0, 1)]:
                endpoints = np.concatenate([start + (end - start) * offset, start + (end - start) * (offset + length)])
                draw.line(endpoints.round().tolist(), color, max(thickness - 1, 1))
        outline = corner + cell_size * np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)])
        draw.line(outline.ravel().tolist(), color, thickness)
    if style.has_frame:
        (left, top), (right, bottom) = (corners[0] - cell_size * 0.3).tolist(), (corners[-1] + cell_size * 1.3).tolist()
        draw.rectangle((left, top, right, bottom), outline=color, width=thickness + 1)
        heading_font = ImageFont.truetype(FONT_PATH, cell_size * 0.5)
        draw.text((left, top - cell_size * 0.9), "田字格练习  姓名＿＿  日期＿＿", color, heading_font)
        for x in (left - 0.6 * cell_size, right + 0.25 * cell_size):
            for y in (top - 0.5 * cell_size, bottom + 0.2 * cell_size):
                draw.rectangle((x, y, x + 0.35 * cell_size, y + 0.35 * cell_size), fill="black")


def _draw_character(
    page: GrayImage,
    crop: GrayImage,
    center: NDArray[np.float64],
    cell_size: int,
    is_black: bool,
    rng: np.random.Generator,
) -> None:
    """Draw `crop` on `page`. With probability 0.1 it is scaled to about `cell_size`, so that it crosses the borders."""
    scale = cell_size * (rng.uniform(0.92, 1.04) if rng.random() < 0.1 else rng.uniform(0.68, 0.88)) / max(crop.shape)
    size = (max(round(crop.shape[1] * scale), 1), max(round(crop.shape[0] * scale), 1))
    alpha = cv2.resize(crop, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR) / 255
    left, top = (center + rng.normal(0, 0.03 * cell_size, 2) - np.array(size) / 2).round().astype(int).tolist()
    patch = page[top : top + size[1], left : left + size[0]]
    patch[:] = patch * (1 - alpha[..., None] * (np.ones(3) if is_black else np.array([0.88, 0.86, 0.76])))


def _simulate_scan(page: GrayImage, centers: NDArray[np.float64], style: SheetStyle, rng: np.random.Generator) -> Sheet:
    height, width = page.shape[:2]
    outline = np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float32)
    displaced_outline = outline + rng.uniform(-1, 1, (4, 2)) * style.perspective * (width, height)
    rotation = np.vstack([cv2.getRotationMatrix2D((width / 2, height / 2), style.skew_degrees, 1), (0, 0, 1)])
    homography = rotation @ cv2.getPerspectiveTransform(outline, displaced_outline.astype(np.float32))
    scanned = cv2.warpPerspective(page, homography, (width, height), borderValue=(255, 255, 255))
    buffer = io.BytesIO()
    if style.color == "1-bit":
        Image.fromarray(scanned[..., 1] > 178).save(buffer, "PNG")
    else:
        illumination = cv2.resize(rng.uniform(0.68, 1.0, (3, 3)).astype(np.float32), (width, height))
        noisy = scanned * illumination[..., None] + 3 * rng.standard_normal((height, width, 1), np.float32)
        Image.fromarray(noisy.clip(0, 255).astype(np.uint8)).save(buffer, "JPEG", quality=int(rng.integers(60, 90)))
    return Sheet(buffer.getvalue(), np.asarray(cv2.perspectiveTransform(centers[None], homography)[0], np.float64))
