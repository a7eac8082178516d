"""Simulated user input for the application window, for tests, benchmarks and screenshots."""

import time
from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QWidget

LEFT_BUTTON = Qt.MouseButton.LeftButton


def map_to_canvas(canvas: QWidget, stroke: NDArray[np.float64]) -> list[QPoint]:
    """Map `stroke` from the unit square to the pixel coordinates of `canvas`."""
    size = np.array([canvas.width(), canvas.height()])
    return [QPoint(x, y) for x, y in ((stroke - 0.5) * size.min() + size / 2).round().astype(int).tolist()]


def drag_stroke(canvas: QWidget, stroke: NDArray[np.float64], button: Qt.MouseButton = LEFT_BUTTON) -> QPoint:
    """Press `button` and move along `stroke` without releasing. Return the last point."""
    first_point, *remaining_points = points = map_to_canvas(canvas, stroke)
    QTest.mousePress(canvas, button, pos=first_point)
    for point in remaining_points:
        QTest.mouseMove(canvas, point)
    return points[-1]


def write_strokes(
    canvas: QWidget, strokes: Iterable[NDArray[np.float64]], button: Qt.MouseButton = LEFT_BUTTON
) -> None:
    for stroke in strokes:
        QTest.mouseRelease(canvas, button, pos=drag_stroke(canvas, stroke, button))


def wait_until(condition: Callable[[], object], timeout: float = 60) -> None:
    deadline = time.monotonic() + timeout
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"condition was still false after timeout={timeout} seconds")
        QApplication.processEvents()
        time.sleep(0.002)  # Unlike QTest.qWait, this releases the GIL for other Python threads.
