"""The result table. Its model holds only result IDs and loads the visible rows from the store on demand."""

import html
import os
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QAbstractTableModel, QObject, QSize, Qt
from PySide6.QtGui import QColor, QIcon, QPixmap
from PySide6.QtWidgets import QHeaderView

from ...batch.result_store import ResultStore, SortKey
from ...batch.results import Result
from ...recognition.results import REVIEW_THRESHOLD
from .. import theme
from ..widgets.candidates import format_confidence
from ..widgets.painting import to_qimage
from ..widgets.table import ROOT_INDEX, ModelIndex, Table

IMAGE, CHAR, CONFIDENCE, ALTERNATIVES, SOURCE, TIME = range(6)
SORT_KEYS: tuple[SortKey, ...] = ("input", "char", "confidence", "input", "source", "time")

_Role = Qt.ItemDataRole


class ResultTableModel(QAbstractTableModel):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.result_ids: NDArray[np.int64] = np.empty(0, np.int64)
        self._store: ResultStore | None = None
        self._get_cells = lru_cache(512)(self._load_cells)
        self._headings = (
            "#",
            self.tr("Character"),
            self.tr("Confidence"),
            self.tr("Others"),
            self.tr("Source"),
            self.tr("ms"),
        )

    def set_store(self, store: ResultStore | None) -> None:
        self.beginResetModel()
        self._store, self.result_ids = store, self.result_ids[:0]
        self._get_cells.cache_clear()
        self.endResetModel()

    def set_result_ids(self, result_ids: NDArray[np.int64]) -> None:
        row_count = len(self.result_ids)
        if not np.array_equal(result_ids[:row_count], self.result_ids):
            self.beginResetModel()
            self.result_ids = result_ids
            self.endResetModel()
        elif len(result_ids) > row_count:  # Appending preserves the selection and the scroll position.
            self.beginInsertRows(ROOT_INDEX, row_count, len(result_ids) - 1)
            self.result_ids = result_ids
            self.endInsertRows()

    def find_row(self, result_id: int | None) -> int | None:
        rows = np.flatnonzero(self.result_ids == result_id)
        return int(rows[0]) if len(rows) else None

    def reload_rows(self) -> None:
        self._get_cells.cache_clear()
        self.dataChanged.emit(self.index(0, 0), self.index(len(self.result_ids) - 1, TIME), [_Role.DisplayRole])

    def rowCount(self, parent: ModelIndex = ROOT_INDEX) -> int:
        return 0 if parent.isValid() else len(self.result_ids)

    def columnCount(self, parent: ModelIndex = ROOT_INDEX) -> int:
        return len(SORT_KEYS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        return (
            self._headings[section] if role == _Role.DisplayRole and orientation == Qt.Orientation.Horizontal else None
        )

    def data(self, index: ModelIndex, role: int = _Role.DisplayRole) -> Any:
        return self._get_cells(int(self.result_ids[index.row()])).get((index.column(), role))

    def _load_cells(self, result_id: int) -> dict[tuple[int, int], object]:
        assert self._store is not None
        result, colors = self._store.get_result(result_id), theme.get_colors()
        confidence = "" if result.confidence is None else format_confidence(result.confidence)
        if result.correction:
            is_confirmed = result.candidates and result.candidates[0].char == result.correction
            status_text, color = self.tr("Checked") if is_confirmed else self.tr("Corrected"), colors.success
        elif result.status == "ok":
            status_text, color = (
                confidence,
                colors.text if (result.confidence or 0) >= REVIEW_THRESHOLD else colors.warning,
            )
        else:
            status_text, color = (
                (self.tr("Error"), colors.accent) if result.message else (self.tr("Blank"), colors.muted)
            )
        alternatives = result.message or " ".join(result.alternatives.split()[:5])
        texts = ("", result.char, status_text, alternatives, self.format_location(result), f"{result.milliseconds:.1f}")
        cells: dict[tuple[int, int], object] = {(column, _Role.DisplayRole): text for column, text in enumerate(texts)}
        cells[CHAR, _Role.FontRole] = theme.get_font(24)
        cells[CONFIDENCE, _Role.ForegroundRole] = QColor(color)
        for column in (ALTERNATIVES, SOURCE, TIME):
            cells[column, _Role.ForegroundRole] = QColor(colors.muted)
        for column, text in ((ALTERNATIVES, result.message), (SOURCE, result.source)):
            # Qt auto-detects rich text in tooltips, so the text is escaped.
            cells[column, _Role.ToolTipRole] = f"<p>{html.escape(text)}</p>" if text else None
        if result.normalized_image is not None:
            cells[IMAGE, _Role.DecorationRole] = QIcon(QPixmap.fromImage(to_qimage(~result.normalized_image)))
        return cells

    def format_location(self, result: Result) -> str:
        """Return the file name, with its parent directory unless the result is a cell, then the page and the cell."""
        parts = ["/".join(result.source.replace(os.sep, "/").split("/")[-1 if result.box else -2 :])]
        if result.page:
            parts.append(self.tr("page {0}").format(result.page))
        if result.row:
            parts.append(self.tr("row {0}, column {1}").format(result.row, result.column))
        return " · ".join(parts)


def make_result_view(results: ResultTableModel) -> Table:
    view = Table()
    view.setModel(results)
    view.setIconSize(QSize(32, 32))
    view.setTextElideMode(Qt.TextElideMode.ElideLeft)
    view.enable_row_selection()
    view.verticalHeader().setDefaultSectionSize(42)
    header = view.horizontalHeader()
    header.setSortIndicatorShown(True)
    header.setSortIndicator(IMAGE, Qt.SortOrder.AscendingOrder)
    for column, width in ((IMAGE, 48), (CHAR, 88), (CONFIDENCE, 104), (ALTERNATIVES, 116), (TIME, 52)):
        header.resizeSection(column, width)
    header.setSectionResizeMode(SOURCE, QHeaderView.ResizeMode.Stretch)
    return view
