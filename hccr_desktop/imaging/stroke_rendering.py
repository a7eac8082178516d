"""Rendering of pen strokes as an image, so that they go through the same normalization as a scan."""

from collections.abc import Iterable

import cv2
import numpy as np
from numpy.typing import ArrayLike

from ..arrays import GrayImage
from ..errors import ReadError

type Strokes = Iterable[ArrayLike]

_SIDE = 88
_MARGIN = 6
_SUBPIXEL_BITS = 4


def draw_strokes(strokes: Strokes) -> GrayImage:
    """Return black strokes on white. Each stroke is a sequence of (x, y) points, at any scale, with y pointing down."""
    try:
        lines = [line for stroke in strokes if (line := np.asarray(stroke, np.float64)).size]
    except (TypeError, ValueError) as error:
        raise ReadError("strokes", "each stroke must be a sequence of (x, y) points") from error
    if any(line.shape[1:] != (2,) for line in lines):
        raise ReadError("strokes", "each stroke must be a sequence of (x, y) points")
    if not lines:
        return np.full((_SIDE, _SIDE), 255, np.uint8)
    points = np.concatenate(lines)
    if not np.isfinite(points).all():
        raise ReadError("strokes", "some points are not finite numbers")

    origin = points.min(axis=0)
    extent = points.max(axis=0) - origin
    longer_side = extent.max() or 1.0
    width, height = (extent / longer_side * _SIDE).astype(int) + 2 * _MARGIN + 1
    fixed_point = (((points - origin) / longer_side * _SIDE + _MARGIN) * 2**_SUBPIXEL_BITS).round().astype(np.int32)
    polylines, offset = [], 0
    for line in lines:
        # OpenCV draws nothing for a single point, so it is duplicated.
        polylines.append(fixed_point[offset : offset + len(line)] if len(line) > 1 else fixed_point[[offset, offset]])
        offset += len(line)
    image = np.full((height, width), 255, np.uint8)
    cv2.polylines(image, polylines, False, (0,), 2, cv2.LINE_AA, _SUBPIXEL_BITS)
    if len(lines) == 2:
        for line in polylines:
            # Two taps are ：, and one below a line is ！ or ？. At stroke width, a dot would be removed as noise.
            if np.ptp(line, axis=0).max() < 3 << _SUBPIXEL_BITS:
                cv2.circle(image, line[0].tolist(), 3 << _SUBPIXEL_BITS, (0,), cv2.FILLED, cv2.LINE_AA, _SUBPIXEL_BITS)
    return image
