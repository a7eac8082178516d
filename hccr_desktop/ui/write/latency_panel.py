"""The normalized input image and the latency statistics."""

from collections import deque

from PySide6.QtCore import Qt
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QGridLayout, QWidget

from ...arrays import GrayImage
from ...evaluation.latency import summarize_latency
from ..widgets.factories import make_label
from ..widgets.painting import to_qimage

_HISTORY_LENGTH = 200
_PREVIEW_SIDE = 80


class LatencyPanel(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._histories = (deque[float](maxlen=_HISTORY_LENGTH), deque[float](maxlen=_HISTORY_LENGTH))
        self.preview = make_label(role="preview")
        self.preview.setFixedSize(_PREVIEW_SIDE, _PREVIEW_SIDE)
        self.preview.setScaledContents(True)
        self.preview.setAccessibleName(self.tr("Network's view"))
        self.value_labels = [[make_label("–") for _ in range(3)] for _ in self._histories]
        self._preview_widgets = (self.preview, make_label(self.tr("Network's view"), "muted"))

        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setHorizontalSpacing(12)
        grid.setVerticalSpacing(2)
        grid.addWidget(self._preview_widgets[0], 0, 0, 4, 1, Qt.AlignmentFlag.AlignBottom)
        grid.addWidget(self._preview_widgets[1], 4, 0)
        grid.setColumnStretch(1, 1)
        grid.setRowStretch(1, 1)
        right = Qt.AlignmentFlag.AlignRight
        for column, heading in enumerate((self.tr("ms"), self.tr("Now"), self.tr("Median"), "p95")):
            grid.addWidget(make_label(heading, "muted"), 2, 1 + column, right)
        for row, name in enumerate((self.tr("Preparing"), self.tr("Inference"))):
            grid.addWidget(make_label(name, "muted"), 3 + row, 1, right)
            for column, label in enumerate(self.value_labels[row]):
                label.setAlignment(right | Qt.AlignmentFlag.AlignVCenter)
                label.setFixedWidth(48)  # A variable width would trigger a relayout of the page.
                grid.addWidget(label, 3 + row, 2 + column)
        self.show_normalized_image(None)

    def set_compact(self, compact: bool) -> None:
        for widget in self._preview_widgets:
            widget.setVisible(not compact)

    def show_normalized_image(self, image: GrayImage | None) -> None:
        self.preview.setPixmap(QPixmap() if image is None else QPixmap.fromImage(to_qimage(~image)))

    def add_timings(self, preprocessing_ms: float, inference_ms: float) -> None:
        for history, latest_ms, labels in zip(
            self._histories, (preprocessing_ms, inference_ms), self.value_labels, strict=True
        ):
            history.append(latest_ms)
            for label, value in zip(labels, (latest_ms, *summarize_latency(history)), strict=True):
                label.setText(f"{value:.2f}" if value < 100 else f"{value:.0f}")

    def clear_timings(self) -> None:
        for history in self._histories:
            history.clear()
