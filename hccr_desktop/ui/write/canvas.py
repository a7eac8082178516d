"""The stroke input widget, for mouse, touch and tablet, with undo."""

from dataclasses import dataclass

from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QImage,
    QInputDevice,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPixmap,
    QPointingDevice,
    QTabletEvent,
    QUndoCommand,
    QUndoStack,
)
from PySide6.QtWidgets import QSizePolicy, QWidget

from ...recognition.interactive import CELL_SIDE, CellStrokes
from .. import theme
from ..widgets.painting import draw_card
from .stroke_painting import Point, Stroke, draw_guide, draw_segment, is_hit_by_eraser

_MOUSE_PRESSURE = 0.5


@dataclass
class _Gesture:
    from_tablet: bool
    erasing: bool
    before: tuple[Stroke, ...]
    points: list[Point]


class _StrokesCommand(QUndoCommand):
    def __init__(self, canvas: Canvas, before: tuple[Stroke, ...], after: tuple[Stroke, ...]) -> None:
        super().__init__()
        self._canvas, self._before, self._after = canvas, before, after

    def undo(self) -> None:
        self._canvas.set_strokes(self._before)

    def redo(self) -> None:
        self._canvas.set_strokes(self._after)


class Canvas(QWidget):
    gesture_started = Signal()
    stroke_extended = Signal()
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.strokes: tuple[Stroke, ...] = ()
        self.undo_stack = QUndoStack(self)
        self._is_guide_visible = True
        self._image: QImage | None = None
        self._gesture: _Gesture | None = None
        # Caches the painted strokes, so a new point costs one curve segment regardless of the stroke count.
        self._layer: QPixmap | None = None
        self._layer_strokes: tuple[Stroke, ...] = ()
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(200, 200)
        self.setAccessibleName(self.tr("Writing area"))

    def sizeHint(self) -> QSize:
        return QSize(440, 440)

    @property
    def is_writing(self) -> bool:
        return self._gesture is not None

    def get_cell_strokes(self) -> CellStrokes:
        """Return the strokes, including one in progress, in a cell of side CELL_SIDE."""
        active_strokes = [self._gesture.points] if self._gesture and not self._gesture.erasing else []
        return [[(CELL_SIDE * x, CELL_SIDE * y) for x, y, _ in stroke] for stroke in (*self.strokes, *active_strokes)]

    def set_guide_visible(self, visible: bool) -> None:
        self._is_guide_visible = visible
        self._invalidate_layer()

    def set_strokes(self, strokes: tuple[Stroke, ...]) -> None:
        self.strokes = strokes
        if strokes != self._layer_strokes or self._image is not None:
            self._image = None
            self._invalidate_layer()
        self.changed.emit()

    def show_image(self, image: QImage) -> None:
        self.clear()
        self._image = image
        self._invalidate_layer()

    def clear(self) -> None:
        """Remove the strokes, as an undoable command, and any image."""
        self._gesture = None
        self._invalidate_layer()
        if self.strokes:
            self.undo_stack.push(_StrokesCommand(self, self.strokes, ()))
        else:
            self.set_strokes(())

    def tabletEvent(self, event: QTabletEvent) -> None:
        event.accept()
        if event.type() == QEvent.Type.TabletPress:
            erasing = event.pointerType() == QPointingDevice.PointerType.Eraser
            self._begin_gesture(True, erasing or event.button() == Qt.MouseButton.RightButton)
        if self._gesture and self._gesture.from_tablet:
            if event.type() == QEvent.Type.TabletRelease:
                self._end_gesture()
            else:
                self._extend_gesture(event.position(), event.pressure())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        # Some platforms synthesize a mouse event after each tablet event.
        if self._gesture is None and event.deviceType() != QInputDevice.DeviceType.Stylus:
            self._begin_gesture(False, event.button() == Qt.MouseButton.RightButton)
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._gesture and not self._gesture.from_tablet:
            self._extend_gesture(event.position(), _MOUSE_PRESSURE)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._gesture and not self._gesture.from_tablet:
            self.mouseMoveEvent(event)
            self._end_gesture()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() in (QEvent.Type.PaletteChange, QEvent.Type.StyleChange):
            self._invalidate_layer()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._layer is None or self._layer.size() != self.size() * self.devicePixelRatioF():
            self._layer = self._render_layer()
        QPainter(self).drawPixmap(0, 0, self._layer)

    def _begin_gesture(self, from_tablet: bool, erasing: bool) -> None:
        # Palm rejection: a tablet gesture replaces a touch gesture in progress.
        if self._gesture is not None or self._image is not None:
            self._image = None
            self._invalidate_layer()
        self._gesture = _Gesture(from_tablet, erasing, self.strokes, [])
        self.setFocus()
        self.gesture_started.emit()

    def _extend_gesture(self, position: QPointF, pressure: float) -> None:
        assert self._gesture is not None
        cell, points = self._get_cell_rect(), self._gesture.points
        x, y = (position.x() - cell.left()) / cell.width(), (position.y() - cell.top()) / cell.width()
        if points and points[-1][:2] == (x, y):
            return
        points.append((x, y, pressure))
        if self._gesture.erasing:
            remaining_strokes = tuple(stroke for stroke in self.strokes if not is_hit_by_eraser(stroke, x, y))
            if remaining_strokes != self.strokes:
                self.set_strokes(remaining_strokes)
        else:
            self._paint_segment(points, len(points) - 1)
            self.stroke_extended.emit()

    def _end_gesture(self) -> None:
        gesture, self._gesture = self._gesture, None
        assert gesture is not None
        after = self.strokes
        if not gesture.erasing:
            self._paint_segment(gesture.points, len(gesture.points))
            after = (*after, tuple(gesture.points))
            self._layer_strokes = (*self._layer_strokes, after[-1])
        if after == gesture.before:
            self.changed.emit()
        else:
            self.undo_stack.push(_StrokesCommand(self, gesture.before, after))

    def _get_cell_rect(self) -> QRectF:
        side = min(self.width(), self.height())
        return QRectF((self.width() - side) / 2, (self.height() - side) / 2, side, side)

    def _invalidate_layer(self) -> None:
        self._layer = None
        self.update()

    def _paint_segment(self, points: list[Point], index: int) -> None:
        if self._layer is not None:
            with QPainter(self._layer) as painter:
                self.update(draw_segment(painter, self._get_cell_rect(), points, index).toAlignedRect())

    def _render_layer(self) -> QPixmap:
        colors, cell = theme.get_colors(), self._get_cell_rect()
        layer = QPixmap(self.size() * self.devicePixelRatioF())
        layer.setDevicePixelRatio(self.devicePixelRatioF())
        layer.fill(QColor(colors.window))
        active_points = self._gesture.points if self._gesture and not self._gesture.erasing else []
        with QPainter(layer) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            draw_card(painter, self.rect())
            inner_rect = cell.adjusted(14, 14, -14, -14)
            if self._image is not None:
                target_rect = QRectF(
                    QPointF(),
                    self._image.size().toSizeF().scaled(inner_rect.size(), Qt.AspectRatioMode.KeepAspectRatio),
                )
                target_rect.moveCenter(inner_rect.center())
                painter.drawImage(target_rect, self._image)
            elif self._is_guide_visible:
                draw_guide(painter, inner_rect, QColor(colors.accent))
            for stroke in self.strokes:
                for index in range(len(stroke) + 1):
                    draw_segment(painter, cell, stroke, index)
            for index in range(len(active_points)):
                draw_segment(painter, cell, active_points, index)
        self._layer_strokes = self.strokes
        return layer
