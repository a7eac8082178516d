"""Detection of multi-character images, which the classifier would otherwise label with a high confidence."""

import math

import cv2
import numpy as np

from ..arrays import GrayImage
from .binarization import INK_THRESHOLD, extract_foreground, is_light_on_dark
from .resizing import downscale_image

_MIN_PAGE_SIDE = 160
_WORKING_SIDE = 320
_MAX_CONTOUR_LENGTH = 18.5  # Relative to the bounding box's side. The densest characters have about 16.
_MAX_CONTOUR_COUNT = 20


def is_page_image(gray: GrayImage) -> bool:
    if max(gray.shape) < _MIN_PAGE_SIDE or gray.size == 0:
        return False
    downscaled = downscale_image(gray, math.ceil(max(gray.shape) / _WORKING_SIDE))
    ink = extract_foreground(~downscaled if is_light_on_dark(downscaled) else downscaled)
    if ink is None:
        return False
    # The blur closes pencil and dry-brush texture, which would otherwise yield many small contours.
    mask = cv2.threshold(cv2.blur(ink, (3, 3)), INK_THRESHOLD, 255, cv2.THRESH_BINARY)[1]
    all_contours = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    lengths = np.array([cv2.arcLength(contour, True) for contour in all_contours])
    if len(all_contours) < 3:
        return False
    # Keep outer contours and holes, except noise that is short relative to the longest contour.
    contours = [
        all_contours[index] for index in np.flatnonzero(lengths >= min(max(0.1 * lengths.max(), 8), 28)).tolist()
    ]
    if len(contours) < 3:
        return False
    width, height = cv2.boundingRect(np.concatenate(contours))[2:]
    max_contour_side = max(max(cv2.boundingRect(contour)[2:]) for contour in contours)
    relative_length = sum(cv2.arcLength(contour, True) for contour in contours) / math.sqrt(width * height)
    is_text_line = len(contours) > 4 and max(width, height) > 3.3 * min(width, height)
    # A character with disconnected strokes also has small contours, but few of them.
    is_scattered = max_contour_side < (0.3 if len(contours) >= 12 else 0.2) * max(width, height)
    return is_text_line or is_scattered or len(contours) > _MAX_CONTOUR_COUNT or relative_length > _MAX_CONTOUR_LENGTH
