"""A label prior from the ink's size and vertical position in its cell. Normalization removes both, so 。 equals 0."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..imaging.geometry import CellPosition
from ..text.charsets import DIGITS, LETTERS

# Median size, standard deviation of log(size), mean center_y, and its standard deviation. "" is the default group.
_GEOMETRY_PRIORS = {
    "": (0.66, 0.36, 0.5, 0.13),
    DIGITS + LETTERS + "？！（）《》「」%/@#&": (0.56, 0.36, 0.5, 0.13),
    "，。、.": (0.19, 0.4, 0.68, 0.18),
    "“”‘’": (0.24, 0.4, 0.28, 0.14),
    "：；-+=~": (0.36, 0.4, 0.56, 0.15),
}
# In logits. Small or off-center writing is common, so a confident prediction must be able to outweigh the prior.
_MAX_PENALTY = 6.0


class GeometryPrior:
    def __init__(self, labels: Sequence[str]) -> None:
        group_by_char = {char: index for index, chars in enumerate(_GEOMETRY_PRIORS) for char in chars}
        self._label_groups = np.array([group_by_char.get(label, 0) for label in labels])

    def compute_log_odds(self, cell_position: CellPosition) -> NDArray[np.float32]:
        """Return a value for each label: 0 in the group that fits `cell_position` best, and negative elsewhere."""
        median_size, log_size_std, center_y, center_y_std = np.array(list(_GEOMETRY_PRIORS.values())).T
        squared_z_score = (np.log(max(cell_position.size, 0.1) / median_size) / log_size_std) ** 2
        squared_z_score += ((cell_position.center_y - center_y) / center_y_std) ** 2
        penalties = np.minimum((squared_z_score - squared_z_score.min()) / 2, _MAX_PENALTY)
        return np.asarray(-penalties[self._label_groups], np.float32)
