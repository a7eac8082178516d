"""Image downscaling by an integer factor."""

import cv2
import numpy as np

from ..arrays import GrayImage


def downscale_image(gray: GrayImage, factor: int) -> GrayImage:
    """Average blocks of `factor` x `factor` pixels."""
    if factor == 1:
        return gray
    # Integer factors take OpenCV's fast path.
    scale_x, scale_y = (1 / min(factor, side) for side in gray.shape[1::-1])
    return np.asarray(cv2.resize(gray, None, fx=scale_x, fy=scale_y, interpolation=cv2.INTER_AREA), np.uint8)
