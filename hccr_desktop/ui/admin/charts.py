"""A run's live charts."""

from collections.abc import Sequence
from typing import Any

import pyqtgraph
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QWidget

from ..widgets.factories import make_row

_AXIS_COLOR = "#868380"  # Legible in either theme.


class Chart(QWidget):
    def __init__(self, x_title: str, y_title: str) -> None:
        super().__init__()
        self._plot: Any = pyqtgraph.PlotWidget(background=None, enableMenu=False)
        self._plot.setAntialiasing(True)
        self._plot.setMouseEnabled(False, False)
        self._plot.hideButtons()
        self._plot.showGrid(x=True, y=True, alpha=0.15)
        self._plot.getPlotItem().setContentsMargins(6, 12, 16, 4)
        for side, title in (("bottom", x_title), ("left", y_title)):
            axis = self._plot.getAxis(side)
            axis.setPen(_AXIS_COLOR)
            axis.setTextPen(_AXIS_COLOR)
            axis.setLabel(title)
            axis.enableAutoSIPrefix(False)
        self.setLayout(make_row(self._plot))
        self.content: object = None

    def show_curves(self, *curves: Sequence[Sequence[float]]) -> None:
        """Each curve is a sequence of (x, y). Curve i has the same color as bar i of `show_bars`."""
        if self._replace_content(curves):
            for points, color in zip(curves, _make_palette(len(curves)), strict=True):
                marker_options = {"symbol": "o" if len(points) < 40 else None, "symbolSize": 5, "symbolBrush": color}
                xs, ys = [x for x, _ in points], [y for _, y in points]
                self._plot.plot(
                    xs, ys, pen=pyqtgraph.mkPen(color, width=1.5), antialias=True, symbolPen=None, **marker_options
                )

    def show_bars(self, heights: Sequence[float]) -> None:
        if self._replace_content(heights) and heights:
            positions = list(range(1, len(heights) + 1))
            bars = pyqtgraph.BarGraphItem(
                x=positions, height=heights, width=0.7, brushes=_make_palette(len(heights)), pen=None
            )
            self._plot.addItem(bars)
            self._plot.setYRange(0, 100)

    def _replace_content(self, content: object) -> bool:
        """Clear the plot and return True, unless it already shows `content`."""
        if content == self.content:
            return False
        self.content = content
        self._plot.clear()
        return True


def _make_palette(count: int) -> list[QColor]:
    """Return `count` evenly spaced hues, from the accent red to violet."""
    return [QColor.fromHsv(6 + 270 * index // count, 160, 205) for index in range(count)]
