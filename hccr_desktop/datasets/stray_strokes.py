"""Candidate crops that exclude a stray stroke from a sample."""

import cv2
import numpy as np

from ..arrays import Float64Array, Int64Array
from ..imaging.binarization import INK_THRESHOLD, extract_foreground, is_light_on_dark
from ..imaging.geometry import Box
from ..imaging.resizing import downscale_image
from .samples import Sample, Trajectory

_MIN_GAP_FRACTION = 0.03
_MAX_STRAY_INK_FRACTION = 0.3
_MAX_CANDIDATES = 3


def find_crop_candidates(sample: Sample) -> list[tuple[Box, float]]:
    """Return (box, gap) pairs, widest gap first.

    Each box excludes a small part of the ink that a horizontal or vertical gap separates from the rest.
    The gap's width is a fraction of the remaining ink's longer side.
    """
    boxes, ink_amounts = _find_components(sample)
    candidates = []
    for axis in (0, 1) if len(boxes) > 1 else ():
        order = boxes[:, axis].argsort()
        ends = np.maximum.accumulate(boxes[order, axis + 2])
        cumulative_ink = ink_amounts[order].cumsum() / ink_amounts.sum()
        for cut in np.flatnonzero(boxes[order[1:], axis] > ends[:-1]).tolist():
            if min(cumulative_ink[cut], 1 - cumulative_ink[cut]) < _MAX_STRAY_INK_FRACTION:
                retained = boxes[order[: cut + 1] if cumulative_ink[cut] > 0.5 else order[cut + 1 :]]
                box = Box(*retained[:, :2].min(axis=0).tolist(), *retained[:, 2:].max(axis=0).tolist())
                gap = int(boxes[order[cut + 1], axis] - ends[cut])
                if gap / box.side > _MIN_GAP_FRACTION:
                    candidates.append((box.expand_box(min(gap // 2, box.side // 12)), gap / box.side))
    return sorted(candidates, key=lambda candidate: -candidate[1])[:_MAX_CANDIDATES]


def _find_components(sample: Sample) -> tuple[Int64Array, Float64Array]:
    """Return the bounding box and length of each stroke, or the bounding box and area of each connected component."""
    if isinstance(sample.ink, Trajectory):
        strokes = [stroke.astype(np.int64) for stroke in sample.ink.split_strokes() if len(stroke)]
        boxes = np.array([(*stroke.min(axis=0), *stroke.max(axis=0) + 1) for stroke in strokes]).reshape(-1, 4)
        return boxes, np.array([1 + np.hypot(*np.diff(stroke, axis=0).T).sum() for stroke in strokes])
    image = sample.load_image()
    factor = max(image.shape) // 256 + 1
    gray = downscale_image(image, factor) if image.size else np.zeros((1, 1), np.uint8)
    foreground = extract_foreground(~gray if is_light_on_dark(gray) else gray)
    mask = (gray * 0 if foreground is None else foreground) > INK_THRESHOLD
    stats = np.asarray(cv2.connectedComponentsWithStats(mask.view(np.uint8))[2][1:], np.int64)
    stats = stats[stats[:, cv2.CC_STAT_AREA] > 0.01 * stats[:, cv2.CC_STAT_AREA].sum()]
    boxes = factor * np.hstack([stats[:, :2], stats[:, :2] + stats[:, 2:4]])
    return boxes, stats[:, cv2.CC_STAT_AREA].astype(np.float64)
