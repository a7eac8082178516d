"""Realistic images from trajectories and scans. All results are dark on light."""

import math
from functools import cache

import cv2
import numpy as np

from hccr_desktop.arrays import Float32Array, GrayImage
from hccr_desktop.imaging.stroke_rendering import draw_strokes

from .ink_density import InkDensityModel
from .rasterization import distort_trajectory, rasterize_strokes

_CANVAS_FRACTION = 0.16
_MOUSE_FRACTION = 0.05  # Part of _CANVAS_FRACTION.
_LOW_RESOLUTION_FRACTION = 0.13
_RULED_FRACTION = 0.05
_UNIFORM_INK_FRACTION = 0.15  # Markers and on-screen drawing ink the whole path uniformly.
_TEXTURE_SIZE = 512


def simulate_ink(
    path: Float32Array, distortion: float, rng: np.random.Generator, ink_density: InkDensityModel | None = None
) -> GrayImage:
    """Render `path` at random as the app's canvas does, as a low-resolution image, or as a pen on scanned paper."""
    if not len(path):
        return draw_strokes([])
    noise = rng.standard_normal(16 + 6 * len(path), np.float32)
    kind, strength, jitter, size, thickness, softness, unevenness, uniform_choice = rng.random(8).tolist()
    path = distort_trajectory(path, distortion * (0.3 + strength), 0.009 * jitter**4, noise)
    if kind < _CANVAS_FRACTION:
        return render_canvas_image(_simulate_mouse(path, size, rng) if kind < _MOUSE_FRACTION else path)

    length = np.abs(np.diff(path[:, :2], axis=0)).sum()
    is_low_resolution = kind < _CANVAS_FRACTION + _LOW_RESOLUTION_FRACTION
    if ink_density and uniform_choice > _UNIFORM_INK_FRACTION * (1 + 2 * is_low_resolution):
        path, densities = ink_density.predict_density(path, rng)
    else:
        densities = np.ones(len(path), np.float32)
    pen_noise = rng.standard_normal(2 * len(path), np.float32)
    if is_low_resolution:
        ink = rasterize_strokes(
            path,
            densities,
            13 + 0.5 * min(length, 20) + 20 * size,
            0.9 + 1.5 * thickness,
            1.0,
            0.15 * unevenness,
            pen_noise,
        )
        return _simulate_scanner(ink, rng, one_bit_probability=0.55, jpeg_probability=0.35)
    is_ruled = kind > 1 - _RULED_FRACTION
    side = 30 + 40 * size if is_ruled else 42 + 38 * size
    # Simple characters are written smaller, with the same pen.
    width = side * 0.074 * max(length, 3) ** -0.2 * math.exp(0.3 * min(max(noise[14], -2.6), 3.5))
    if size < 0.4 and length < 3.5:
        # Punctuation and 一 may be written so small that the pen is wide relative to them.
        width *= 1 + 8 * size
    ink = rasterize_strokes(path, densities, side, width, 1 + 1.4 * softness, 0.04 + 0.18 * unevenness, pen_noise)
    if is_ruled:
        _add_guide_traces(ink, rng)
        return _simulate_scanner(ink, rng, one_bit_probability=0.6, jpeg_probability=0.04)
    return _simulate_scanner(ink, rng, one_bit_probability=0.08, jpeg_probability=0.04)


def render_canvas_image(path: Float32Array) -> GrayImage:
    return draw_strokes(np.split(path[:, :2], np.flatnonzero(np.diff(path[:, 2])) + 1))


def _simulate_mouse(path: Float32Array, size: float, rng: np.random.Generator) -> Float32Array:
    """Subsample and jitter the points, and round them to whole pixels."""
    is_stroke_boundary = np.diff(path[:, 2], prepend=-1, append=-1) != 0
    steps = np.hypot(*np.diff(path[:, :2], axis=0, prepend=path[:1, :2]).T)
    is_sampled = np.diff(steps.cumsum() // rng.uniform(0.03, 0.14), prepend=0) > 0
    path = path.compress(is_stroke_boundary[:-1] | is_stroke_boundary[1:] | is_sampled, axis=0)
    pixels = 40 + 160 * size
    path[:, :2] = (pixels * (path[:, :2] + rng.normal(0, rng.uniform(0, 0.016), (len(path), 2)))).round() / pixels
    return path


def _add_guide_traces(ink: Float32Array, rng: np.random.Generator) -> None:
    """Add the artifacts of removing 米字格 guides: gaps in the strokes, and short line fragments."""
    center = np.array(ink.shape[::-1]) * rng.normal(0.5, 0.05, 2)
    for direction in ((1, 0), (0, 1), (1, 1), (1, -1))[: rng.choice((2, 4))]:
        for start, length, residue_choice in rng.random((2, 3)).tolist():
            offsets = np.array((start, start + 0.03 + 0.15 * length)) - 0.55
            first, last = (center + np.outer(offsets * max(ink.shape), direction)).round().astype(int).tolist()
            cv2.line(ink, first, last, (0.55 if residue_choice < 0.45 else 0.0,))


def augment_scan(ink: GrayImage, distortion: float, rng: np.random.Generator) -> GrayImage:
    """Shear, warp and rescan a scan, given as `crop_foreground` returns it."""
    height, width = ink.shape
    margin = max(height, width) // 5 + 2
    linear = np.eye(2) + distortion * rng.standard_normal((2, 2)) * ((0.1, 0.11), (0.07, 0.1))
    # Source coordinates of a 5x5 mesh. Upscaling the mesh gives a smooth per-pixel warp.
    targets = (np.indices((5, 5))[::-1].transpose(1, 2, 0) - 2) / 5 * (width + 2 * margin, height + 2 * margin)
    ripple = 0.018 * distortion * rng.standard_normal((5, 5, 2))
    sources = targets @ linear.T + (ripple + 0.5) * (width, height)
    side = max(height, width)
    # Half of the small scans are enlarged, or a low resolution would identify the classes of their source.
    enlargement = max(55 / side, 1) if rng.random() < 0.5 else 1
    scale = min(rng.uniform(0.7, 1.1) * enlargement, 96 / side)
    shape = (round((width + 2 * margin) * scale), round((height + 2 * margin) * scale))
    pixels = cv2.blur(ink, (max(round(1 / scale), 1),) * 2).astype(np.float32) / 255
    flow = cv2.resize(sources.astype(np.float32), (max(shape[0], 1), max(shape[1], 1)))
    warped = np.asarray(cv2.remap(pixels, flow[..., 0], flow[..., 1], cv2.INTER_LINEAR), np.float32)
    warped = _augment_strokes(warped, rng) ** math.exp(rng.uniform(-0.5, 0.6))
    return _simulate_scanner(0.7 * warped, rng, one_bit_probability=0.08, jpeg_probability=0.04)


def _augment_strokes(ink: Float32Array, rng: np.random.Generator) -> Float32Array:
    """Thin, thicken or unevenly fade the strokes: 1-bit scans and glyphs have one width and one darkness."""
    width_choice, fade_choice = rng.random(2).tolist()
    kernel = np.ones((2, 2), np.uint8)
    if width_choice < 0.35:
        eroded = cv2.erode(ink, kernel)
        if cv2.mean(eroded)[0] > 0.5 * cv2.mean(ink)[0]:
            ink = np.asarray(cv2.addWeighted(ink, 0.3, eroded, 0.7, 0), np.float32)
    elif width_choice < 0.43 and max(ink.shape) > 70:
        ink = np.asarray(cv2.dilate(ink, kernel), np.float32)
    if fade_choice < 0.5:
        ink = ink * cv2.resize(0.62 + 0.45 * rng.random((9, 9), np.float32), ink.shape[::-1])
    return np.asarray(ink, np.float32)


def _simulate_scanner(
    ink: Float32Array, rng: np.random.Generator, one_bit_probability: float, jpeg_probability: float
) -> GrayImage:
    """Add paper texture and scanner artifacts to `ink`, which is about 0.7 at normal pressure."""
    row, column, grain, darkness, one_bit_choice, level, filter_choice, jpeg_choice = rng.random(8).tolist()
    height, width = ink.shape
    top, left = int(row * (_TEXTURE_SIZE - height)), int(column * (_TEXTURE_SIZE - width))
    texture = _get_paper_texture()[top : top + height, left : left + width]
    ink = ink * (1 + 0.28 * grain * texture)
    if one_bit_choice < one_bit_probability:
        image = np.where(ink > 0.17 + 0.25 * level, np.uint8(0), np.uint8(255))
    else:
        if filter_choice < 0.12:
            ink = np.asarray(cv2.blur(ink, (2, 2) if min(height, width) < 50 else (3, 3)), np.float32)
        elif filter_choice < 0.2:
            ink = ink + 0.05 * level * (texture[::-1] + 2)
        elif filter_choice < 0.6:
            # Cleaned scans, such as CASIA's, set all ink below a threshold to white.
            ink = ink * (ink > 0.25 * level)
        image = ~np.asarray(cv2.convertScaleAbs(ink, alpha=140 + 280 * darkness**2), np.uint8)
    if jpeg_choice < jpeg_probability:
        encoded = cv2.imencode(
            ".jpg", image, (cv2.IMWRITE_JPEG_QUALITY, int(40 + 55 * jpeg_choice / jpeg_probability))
        )[1]
        return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_GRAYSCALE), np.uint8)
    return image


@cache
def _get_paper_texture() -> Float32Array:
    white_noise = np.random.default_rng(0).standard_normal((_TEXTURE_SIZE, _TEXTURE_SIZE), np.float32)
    grain = cv2.GaussianBlur(white_noise, (0, 0), 0.7)
    return np.asarray(grain / grain.std(), np.float32)
