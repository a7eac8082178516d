"""Painting and hit-testing of canvas strokes."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen

from .. import theme

# (x, y, pressure). x and y are fractions of the cell's side, so strokes scale with the window.
Point = tuple[float, float, float]
Stroke = tuple[Point, ...]

# As fractions of the cell's side.
_PEN_WIDTH = 0.022
_ERASER_RADIUS = 0.035


def draw_segment(painter: QPainter, cell: QRectF, points: Sequence[Point], index: int) -> QRectF:
    """Draw segment `index` of a stroke, which has `len(points) + 1` segments, and return its bounding rectangle.

    A segment is a quadratic curve between the midpoints of two adjacent edges. Segments therefore join smoothly, and
    none depends on a point after `points[index]`.
    """
    neighbors = [points[min(max(index + offset, 0), len(points) - 1)] for offset in (-2, -1, 0)]
    before, control, after = (cell.topLeft() + QPointF(x, y) * cell.width() for x, y, _ in neighbors)
    width = cell.width() * _PEN_WIDTH * (0.35 + 1.3 * sum(pressure for _, _, pressure in neighbors) / 3)
    path = QPainterPath((before + control) / 2)
    path.quadTo(control, (control + after) / 2)
    pen = QPen(QColor(theme.get_colors().text), width, c=Qt.PenCapStyle.RoundCap, j=Qt.PenJoinStyle.RoundJoin)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(pen)
    if before == control == after:
        painter.drawPoint(control)
    painter.strokePath(path, pen)
    return path.controlPointRect().adjusted(-width, -width, width, width)


def draw_guide(painter: QPainter, rect: QRectF, color: QColor) -> None:
    """Draw a 米字格: a border with dashed center lines and diagonals."""
    color.setAlpha(70)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.setPen(QPen(color, 1))
    painter.drawRect(rect)
    painter.setPen(QPen(color, 1, Qt.PenStyle.DashLine))
    x, y = rect.center().x(), rect.center().y()
    painter.drawLine(QLineF(rect.left(), y, rect.right(), y))
    painter.drawLine(QLineF(x, rect.top(), x, rect.bottom()))
    painter.drawLine(rect.topLeft(), rect.bottomRight())
    painter.drawLine(rect.topRight(), rect.bottomLeft())


def is_hit_by_eraser(stroke: Stroke, x: float, y: float) -> bool:
    """Return whether any edge of `stroke` is within _ERASER_RADIUS of (x, y)."""
    points = np.array([complex(px - x, py - y) for px, py, _ in (*stroke, stroke[-1])])
    starts, edges = points[:-1], np.diff(points)
    projections = (-(starts * edges.conj()).real / np.maximum(np.abs(edges) ** 2, 1e-12)).clip(0, 1)
    return bool(np.abs(starts + projections * edges).min() < _ERASER_RADIUS)
