"""Image formats, colors and backgrounds in which users save a character."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import ExifTags, Image

from hccr_desktop.arrays import GrayImage
from hccr_desktop.imaging.normalization import crop_foreground

ImageSaver = Callable[[GrayImage, Path], None]  # The input is dark on white, with a margin.


def make_saver(
    transform: Callable[[GrayImage], Any] = np.copy,
    image_format: str = "PNG",
    mode: str | None = None,
    **save_options: Any,
) -> ImageSaver:
    return lambda gray, path: Image.fromarray(transform(gray)).convert(mode).save(path, image_format, **save_options)


def make_transparent_saver(ink_level: int) -> ImageSaver:
    return make_saver(lambda gray: np.dstack([np.full_like(gray, ink_level)] * 3 + [~gray]))


def make_color_saver(ink_color: tuple[int, int, int], background: int = 250) -> ImageSaver:
    return make_saver(
        lambda gray: (background + ~gray[..., None] / 255 * np.subtract(ink_color, background)).astype(np.uint8)
    )


def save_with_exif_rotation(gray: GrayImage, path: Path) -> None:
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(np.rot90(gray)).save(path, "JPEG", quality=90, exif=exif)


def thicken_strokes(gray: GrayImage) -> Any:
    return cv2.erode(cv2.resize(gray, None, fx=3, fy=3), cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (6, 6)))


def simulate_photo(gray: GrayImage) -> Any:
    """Upscale `gray` to 900 pixels, and add Gaussian noise and a shadow edge that crosses the character."""
    upscaled = cv2.resize(np.pad(gray, 30, constant_values=255), (900, 900))
    illumination = 0.72 + 0.2 * np.tanh((np.add.outer(np.arange(900) * 0.5, np.arange(900)) - 650) / 60)
    noise = np.random.default_rng(0).normal(0, 4, upscaled.shape)
    return ((40 + 0.8 * upscaled) * illumination + noise).clip(0, 255).astype(np.uint8)


def add_distant_noise(gray: GrayImage) -> Any:
    return cv2.circle(np.pad(gray, 90, constant_values=255), (20, 25), 2, (0,), -1)


def draw_box(gray: GrayImage, margin: int = 8) -> Any:
    page = np.pad(gray, margin, constant_values=255)
    return cv2.rectangle(page, (margin, margin), np.add(gray.shape[::-1], margin - 1).tolist(), (60,), 2)


def draw_overlapping_box(gray: GrayImage) -> Any:
    """Draw a box whose right and bottom sides cross the character."""
    page = np.pad(gray, 16, constant_values=255)
    box_image = cv2.rectangle(np.full_like(page, 255), (8, 8), (page.shape[1] - 35, len(page) - 33), (60,), 1)
    return np.minimum(page, box_image)


def draw_ruled_line(gray: GrayImage) -> Any:
    page = np.pad(gray, 16, constant_values=255)
    return cv2.line(page, (-9, len(page) - 26), (page.shape[1] + 9, len(page) - 24), (90,), 1, cv2.LINE_AA)


IMAGE_VARIANTS: dict[str, ImageSaver] = {
    "clean": make_saver(),
    "black on transparent": make_transparent_saver(0),
    "white on transparent": make_transparent_saver(255),
    "light on dark": make_saver(np.invert),
    "EXIF rotation": save_with_exif_rotation,
    "16-bit": make_saver(lambda gray: gray.astype(np.uint16) * 257),
    "1-bit": make_saver(lambda gray: gray > 170, "TIFF", compression="group4"),
    "palette": make_saver(mode="P"),
    "CMYK": make_saver(image_format="JPEG", mode="CMYK"),
    "WebP": make_saver(image_format="WEBP"),
    "BMP": make_saver(image_format="BMP"),
    "GIF": make_saver(image_format="GIF"),
    "faint pencil": make_color_saver((205, 205, 205), 235),
    "red ink": make_color_saver((220, 40, 50)),
    "blue ink": make_color_saver((30, 60, 200)),
    "brush": make_saver(thicken_strokes),
    "photo with a shadow": make_saver(simulate_photo, "JPEG"),
    "wide margin": make_saver(lambda gray: np.pad(gray, ((500, 300), (200, 900)), constant_values=255), "BMP"),
    "distant noise": make_saver(add_distant_noise),
    "in a box": make_saver(draw_box),
    "cropped to its box": make_saver(lambda gray: draw_box(gray, 0)),
    "across its box": make_saver(draw_overlapping_box),
    "on a ruled line": make_saver(draw_ruled_line),
}


def center_on_background(image: GrayImage) -> GrayImage:
    ink = crop_foreground(image)
    assert ink is not None
    padding = np.subtract(max(ink.shape) + 24, ink.shape)
    return ~np.pad(ink, np.c_[padding // 2, padding - padding // 2])
