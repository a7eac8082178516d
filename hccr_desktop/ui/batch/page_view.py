"""The source image of the selected result. A sheet's cells are outlined, and a click selects one."""

from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPen, QPixmap
from PySide6.QtWidgets import QSizePolicy, QWidget

from ...batch.results import Result
from ...recognition.results import REVIEW_THRESHOLD
from .. import theme
from ..widgets.painting import draw_card


class PageView(QWidget):
    cell_clicked = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.cells: dict[int, Result] = {}
        self.selected_id: int | None = None
        self._image = QImage()
        self._page_size = QSizeF()
        self._scaled_pixmap = QPixmap()
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumHeight(120)

    def show_page(self, image: QImage, page_size: QSizeF, cells: dict[int, Result]) -> None:
        """`image` may be downscaled. The cells' boxes are in the coordinates of `page_size`."""
        self._image, self._page_size, self.cells, self._scaled_pixmap = image, page_size, cells, QPixmap()
        self.update()

    def map_cell_to_widget(self, result_id: int) -> QRectF:
        page_rect, box = self._get_page_rect(), self.cells[result_id].box
        assert box is not None
        scale = page_rect.width() / self._page_size.width()
        return QRectF(QPointF(*box[:2]) * scale, QPointF(*box[2:]) * scale).translated(page_rect.topLeft())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        for result_id in self.cells:
            if self.map_cell_to_widget(result_id).contains(event.position()):
                self.cell_clicked.emit(result_id)
                return

    def paintEvent(self, event: QPaintEvent) -> None:
        painter = QPainter(self)
        draw_card(painter, self.rect())
        if self._image.isNull():
            return
        page_rect = self._get_page_rect()
        pixel_size = (page_rect.size() * self.devicePixelRatioF()).toSize()
        if self._scaled_pixmap.size() != pixel_size:
            self._scaled_pixmap = QPixmap.fromImage(
                self._image.scaled(pixel_size, mode=Qt.TransformationMode.SmoothTransformation)
            )
        painter.drawPixmap(page_rect, self._scaled_pixmap, QRectF(self._scaled_pixmap.rect()))
        # The colors are fixed, because the page image is light in both themes.
        for result_id, cell in self.cells.items():
            needs_review = not cell.correction and cell.char and (cell.confidence or 0) < REVIEW_THRESHOLD
            painter.setPen(QPen(QColor("#e08a00" if needs_review else "#4a90d9" if cell.char else "#b0b0b0"), 1))
            painter.setBrush(QColor(255, 170, 0, 70 if needs_review else 0))
            painter.drawRect(self.map_cell_to_widget(result_id).adjusted(1, 1, -1, -1))
        if self.selected_id is not None and self.selected_id in self.cells:
            painter.setPen(QPen(QColor(theme.LIGHT.accent), 2.5))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRect(self.map_cell_to_widget(self.selected_id))

    def _get_page_rect(self) -> QRectF:
        available_rect = QRectF(self.rect()).adjusted(6, 6, -6, -6)
        max_size = available_rect.size().boundedTo(self._page_size * 4)
        page_rect = QRectF(QPointF(), self._page_size.scaled(max_size, Qt.AspectRatioMode.KeepAspectRatio))
        page_rect.moveCenter(available_rect.center())
        return page_rect
