"""An enlarged sample, on which the user drags a crop box."""

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPen, QTransform
from PySide6.QtWidgets import QSizePolicy, QWidget

from ...datasets.samples import Sample, Trajectory
from ...imaging.geometry import Box
from .. import theme
from ..widgets.painting import draw_card, to_qimage


class CropView(QWidget):
    box_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.box: Box | None = None
        self._image = QImage()
        self._strokes: list[list[QPointF]] = []
        self._extent = QRectF()
        self._anchor = QPointF()
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumHeight(160)

    def show_sample(self, sample: Sample | None, box: Box | None) -> None:
        self.box, self._image, self._strokes, self._extent = box, QImage(), [], QRectF()
        if sample and isinstance(sample.ink, Trajectory):
            self._strokes = [[QPointF(x, y) for x, y in stroke.tolist()] for stroke in sample.ink.split_strokes()]
            for point in (point for stroke in self._strokes for point in stroke):
                self._extent |= QRectF(point.x(), point.y(), 1, 1)
        elif sample:
            self._image = to_qimage(sample.load_image())
            self._extent = QRectF(self._image.rect())
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._anchor = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        dragged_rect = (
            self._get_view_transform().inverted()[0].mapRect(QRectF(self._anchor, event.position()).normalized())
        )
        crop_rect = dragged_rect.intersected(self._extent).toAlignedRect()
        left, top = max(crop_rect.x(), 0), max(crop_rect.y(), 0)
        self.box = (
            None
            if crop_rect.isEmpty()
            else Box(left, top, crop_rect.x() + crop_rect.width(), crop_rect.y() + crop_rect.height())
        )
        self.update()
        self.box_changed.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        colors, painter = theme.get_colors(), QPainter(self)
        draw_card(painter, self.rect())
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        transform = self._get_view_transform()
        painter.drawImage(transform.mapRect(self._extent), self._image)
        painter.setPen(QPen(QColor(colors.text), 4, c=Qt.PenCapStyle.RoundCap, j=Qt.PenJoinStyle.RoundJoin))
        for stroke in self._strokes:
            painter.drawPolyline([transform.map(point) for point in stroke])
        if self.box:
            painter.setPen(QPen(QColor(theme.LIGHT.accent), 2, Qt.PenStyle.DashLine))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRect(transform.mapRect(QRectF(QPointF(*self.box[:2]), QPointF(*self.box[2:]))))

    def _get_view_transform(self) -> QTransform:
        extent = self._extent
        scale = min((self.width() - 24) / max(extent.width(), 1), (self.height() - 24) / max(extent.height(), 1))
        centered = QTransform.fromTranslate(self.width() / 2, self.height() / 2).scale(scale, scale)
        return centered.translate(-extent.center().x(), -extent.center().y())
