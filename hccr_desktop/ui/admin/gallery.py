"""A grid of sample thumbnails. It is a QTableView, which, unlike an icon view, lays out only the visible items."""

from functools import partial
from typing import Any

import cv2
import numpy as np
from PySide6.QtCore import QAbstractTableModel, QRect, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QImage, QPainter, QPen, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from ...arrays import Int64Array
from ...datasets.sample_index import SampleIndex
from ...errors import ReadError
from .. import theme
from ..task_runner import TaskRunner
from ..widgets.painting import to_qimage
from ..widgets.table import ROOT_INDEX, ModelIndex, Table
from .library import SampleLibrary

_THUMBNAIL_SIDE = 64
_TILE_WIDTH, _TILE_HEIGHT = 76, 98
_MAX_CACHED_THUMBNAILS = 2000


class _GridModel(QAbstractTableModel):
    def __init__(self, parent: Gallery) -> None:
        super().__init__(parent)
        self.sample_indices: Int64Array = np.empty(0, np.int64)
        self.column_count = 1

    def rowCount(self, parent: ModelIndex = ROOT_INDEX) -> int:
        return -(-len(self.sample_indices) // self.column_count)

    def columnCount(self, parent: ModelIndex = ROOT_INDEX) -> int:
        return self.column_count

    def data(self, model_index: ModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        return None

    def get_position(self, model_index: ModelIndex) -> int | None:
        position = model_index.row() * self.column_count + model_index.column()
        return position if model_index.isValid() and position < len(self.sample_indices) else None


class _TileDelegate(QStyledItemDelegate):
    def __init__(self, gallery: Gallery) -> None:
        super().__init__(gallery)
        self._gallery = gallery

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, model_index: ModelIndex) -> None:
        self._gallery.paint_tile(
            painter, option.rect, model_index, bool(option.state & QStyle.StateFlag.State_Selected)
        )


class Gallery(Table):
    current_changed = Signal()

    def __init__(self, library: SampleLibrary) -> None:
        super().__init__()
        self._library = library
        self._grid = _GridModel(self)
        self.thumbnails: dict[int, QImage] = {}
        self._requested_indices: list[int] = []
        self._loader = TaskRunner(self)
        self.setModel(self._grid)
        self.setItemDelegate(_TileDelegate(self))
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setVerticalScrollMode(Table.ScrollMode.ScrollPerPixel)
        self.setCornerButtonEnabled(False)
        self.horizontalHeader().hide()
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.verticalHeader().setDefaultSectionSize(_TILE_HEIGHT)
        self.selectionModel().currentChanged.connect(self.current_changed)
        library.edited.connect(self._clear_thumbnails)
        library.loaded.connect(self._clear_thumbnails)

    @property
    def sample_indices(self) -> Int64Array:
        return self._grid.sample_indices

    @property
    def position(self) -> int | None:
        return self._grid.get_position(self.currentIndex())

    def get_selected_indices(self) -> list[int]:
        column_count = self._grid.column_count
        ranges = self.selectionModel().selection()
        positions = sorted(
            {
                row * column_count + column
                for block in map(ranges.at, range(ranges.count()))
                for row in range(block.top(), block.bottom() + 1)
                for column in range(block.left(), block.right() + 1)
            }
        )
        return [int(self.sample_indices[position]) for position in positions if position < len(self.sample_indices)]

    def set_sample_indices(self, sample_indices: Int64Array, position: int | None = None) -> None:
        self._grid.beginResetModel()
        self._grid.sample_indices = sample_indices
        self._grid.column_count = max(self.viewport().width() // _TILE_WIDTH, 1)
        self._grid.endResetModel()
        if position is not None:
            self.select_position(position)
        self.current_changed.emit()

    def select_position(self, position: int) -> None:
        if len(self.sample_indices):
            self.setCurrentIndex(
                self._grid.index(*divmod(min(position, len(self.sample_indices) - 1), self._grid.column_count))
            )

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if max(self.viewport().width() // _TILE_WIDTH, 1) != self._grid.column_count:
            self.set_sample_indices(self.sample_indices, self.position)

    def paint_tile(self, painter: QPainter, rect: QRect, model_index: ModelIndex, selected: bool) -> None:
        sample_index, position, colors = self._library.index, self._grid.get_position(model_index), theme.get_colors()
        if sample_index is None or position is None:
            return
        index = int(self.sample_indices[position])
        painter.save()
        if selected:
            painter.fillRect(rect, QColor(colors.tint))
        frame = QRect(rect.center().x() - _THUMBNAIL_SIDE // 2, rect.top() + 6, _THUMBNAIL_SIDE, _THUMBNAIL_SIDE)
        painter.setOpacity(0.3 if sample_index.dropped[index] else 1)
        if index in self.thumbnails:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(frame, self.thumbnails[index])
        else:
            self._requested_indices.append(index)
            QTimer.singleShot(0, self, self._load_requested_thumbnails)
        painter.setPen(QPen(QColor(colors.accent if selected else colors.border)))
        painter.drawRect(frame)
        painter.setPen(QColor(colors.success if sample_index.is_relabeled(index) else colors.text))
        painter.setFont(theme.get_font(17))
        painter.drawText(
            rect.adjusted(0, _THUMBNAIL_SIDE + 6, 0, 0), Qt.AlignmentFlag.AlignCenter, sample_index.get_label(index)
        )
        painter.restore()

    def _load_requested_thumbnails(self) -> None:
        if self._requested_indices and not self._loader.is_busy and self._library.index:
            requested_indices = list(dict.fromkeys(reversed(self._requested_indices)))[:160]  # The latest first.
            self._requested_indices = []
            self._loader.submit_task(
                partial(_load_thumbnails, self._library.index, requested_indices), self._cache_thumbnails
            )

    def _cache_thumbnails(self, thumbnails: dict[int, QImage]) -> None:
        self.thumbnails = dict([*self.thumbnails.items(), *thumbnails.items()][-_MAX_CACHED_THUMBNAILS:])
        self._requested_indices = []  # The repaint requests those that are still visible again.
        self.viewport().update()

    def _clear_thumbnails(self) -> None:
        self._loader.cancel_pending()
        self.thumbnails, self._requested_indices = {}, []
        self.viewport().update()


def _load_thumbnails(sample_index: SampleIndex, sample_indices: list[int]) -> dict[int, QImage]:
    thumbnails = {}
    for index in sample_indices:
        try:
            image = sample_index.load_sample(index).load_image()
            padding = np.subtract(max(image.shape) * 11 // 10, image.shape)
            square = np.pad(image, np.c_[padding // 2, padding - padding // 2], constant_values=np.median(image))
            thumbnail = cv2.resize(square, (2 * _THUMBNAIL_SIDE,) * 2, interpolation=cv2.INTER_AREA)
            thumbnails[index] = to_qimage(np.asarray(thumbnail, np.uint8))
        except ReadError, ValueError, cv2.error:
            thumbnails[index] = QImage()
    return thumbnails
