"""Bounding boxes, and a character's position in its cell."""

from typing import NamedTuple

from ..arrays import GrayImage


class Box(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int

    @property
    def side(self) -> int:
        return max(self.right - self.left, self.bottom - self.top)

    def measure_gap(self, other: Box) -> int:
        """Return the larger of the horizontal and vertical gaps; negative if the boxes overlap."""
        return max(other.left - self.right, self.left - other.right, other.top - self.bottom, self.top - other.bottom)

    def union(self, other: Box) -> Box:
        return Box(
            min(self.left, other.left),
            min(self.top, other.top),
            max(self.right, other.right),
            max(self.bottom, other.bottom),
        )

    def expand_box(self, margin: int) -> Box:
        return Box(max(self.left - margin, 0), max(self.top - margin, 0), self.right + margin, self.bottom + margin)

    def crop_image(self, image: GrayImage) -> GrayImage:
        return image[self.top : self.bottom, self.left : self.right]


class CellPosition(NamedTuple):
    """The ink's bounding box relative to its cell, in fractions of the cell's side."""

    size: float  # The longer side.
    center_y: float  # Measured from the cell's top.

    @staticmethod
    def from_boxes(ink: Box, cell: Box) -> CellPosition:
        center_y = (ink.top + ink.bottom) / 2
        side = min(cell.right - cell.left, cell.bottom - cell.top)
        return CellPosition(ink.side / side, (center_y - cell.top) / (cell.bottom - cell.top))
