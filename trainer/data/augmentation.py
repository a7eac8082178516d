"""The residual network's augmentation, from Zhang et al. 2017."""

import cv2
import numpy as np
from numpy.typing import NDArray

from hccr_desktop.arrays import GrayImage

_COMPONENT_COUNT = 32


def rescale_randomly(image: GrayImage, max_factor: float, rng: np.random.Generator) -> GrayImage:
    factor = max_factor ** rng.uniform(-1, 1)
    width, height = (max(round(side * factor), 1) for side in image.shape[::-1])
    return np.asarray(cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA), np.uint8)


def compute_principal_components(images: GrayImage) -> NDArray[np.float32]:
    """Return a component in each row, scaled by the standard deviation of `images` along it."""
    rows = images.reshape(len(images), -1).astype(np.float32)
    _, singular_values, directions = np.linalg.svd(rows - rows.mean(axis=0), full_matrices=False)
    return np.asarray((singular_values[:, None] * directions)[:_COMPONENT_COUNT] / len(images) ** 0.5, np.float32)


def add_pca_noise(image: GrayImage, components: NDArray[np.float32], rng: np.random.Generator) -> GrayImage:
    noise = rng.normal(0, rng.uniform(0.01, 0.1), len(components)).astype(np.float32) @ components
    return np.asarray((image + noise.reshape(image.shape)).round().clip(0, 255), np.uint8)
