"""Filtering, sorting and correcting a batch's results."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QSizeF, Qt, Signal
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QSplitter, QWidget

from ...batch.pipeline import PageKey
from ...batch.result_store import BatchSummary, ResultQuery, ResultStore
from ...batch.results import Result
from ...batch.source_images import SourceImageLoader
from ...evaluation.metrics import compute_accuracy
from ...imaging.resizing import downscale_image
from ..task_runner import TaskRunner
from ..widgets.candidates import CandidateGrid, CharacterField
from ..widgets.factories import (
    add_shortcut,
    make_button,
    make_column,
    make_combo_box,
    make_label,
    make_line_edit,
    make_panel,
    make_row,
)
from ..widgets.painting import to_qimage
from .page_view import PageView
from .table import CONFIDENCE, IMAGE, SORT_KEYS, ResultTableModel, make_result_view


def call_with_new_connection[Value](store: ResultStore, function: Callable[[ResultStore], Value]) -> Value:
    """Call `function` on a second connection to `store`. An SQLite connection cannot be shared between threads."""
    with closing(ResultStore(store.path)) as connection:
        return function(connection)


class ReviewPanel(QWidget):
    summary_changed = Signal(BatchSummary)
    failed = Signal(Exception)

    def __init__(self) -> None:
        super().__init__()
        self.selected_id: int | None = None
        self._store: ResultStore | None = None
        self._image_loader = SourceImageLoader([])
        self._page_key: PageKey | None = None
        self._id_query, self._summary_query, self._page_loader = TaskRunner(self), TaskRunner(self), TaskRunner(self)
        self.results = ResultTableModel(self)
        self.table = make_result_view(self.results)
        self.page_view = PageView()
        self.candidates = CandidateGrid(self)
        self.char_field = CharacterField()
        self.detail_label = make_label(role="muted", wrap=True)
        self.summary_label = make_label(role="muted", wrap=True)
        self.search_field = make_line_edit(self.tr("Find a character or a file"))
        self.search_field.setClearButtonEnabled(True)
        filter_names: dict[object, str] = {
            "all": self.tr("All results"),
            "low_confidence": self.tr("Unsure"),
            "corrected": self.tr("Checked or corrected"),
            "mismatched": self.tr("Unlike their folder"),
            "errors": self.tr("Errors"),
        }
        self.filter_box = make_combo_box(self.tr("Show"), filter_names)
        self.review_button = make_button(self.tr("Review least sure"), self._show_lowest_confidence, tooltip="Ctrl+R")

        self.candidates.setFixedHeight(142)
        splitter = QSplitter(childrenCollapsible=False, handleWidth=12)
        splitter.addWidget(
            make_panel(make_column(make_row(self.search_field, self.filter_box, self.review_button), self.table))
        )
        splitter.addWidget(make_panel(make_column(self.page_view, self.detail_label, self.candidates, self.char_field)))
        splitter.setSizes([620, 380])
        layout = make_column(splitter, self.summary_label)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.setFocusProxy(self.table)
        self._connect_signals()

    def _connect_signals(self) -> None:
        self.search_field.textChanged.connect(self._on_query_changed)
        self.filter_box.currentIndexChanged.connect(self._on_query_changed)
        self.table.horizontalHeader().sortIndicatorChanged.connect(self._on_query_changed)
        self.table.selectionModel().currentRowChanged.connect(self._on_row_changed)
        self.page_view.cell_clicked.connect(self._show_result)
        self.candidates.selected.connect(self._correct_result)
        self.char_field.submitted.connect(self._correct_result)
        self._id_query.failed.connect(self.failed)
        self._summary_query.failed.connect(self.failed)
        self._page_loader.failed.connect(lambda error: self.detail_label.setText(str(error)))
        add_shortcut(self, "Ctrl+R", self._show_lowest_confidence)
        add_shortcut(self, "Ctrl+F", self.search_field.setFocus)
        add_shortcut(self.table, "Delete", partial(self._correct_result, ""))
        for key in ("Return", "Enter"):
            add_shortcut(self.table, key, self._confirm_result)

    def set_store(self, store: ResultStore | None) -> None:
        for runner in (self._id_query, self._summary_query, self._page_loader):
            runner.cancel_pending()
        self._store, self._page_key = None, None
        self._image_loader = SourceImageLoader(store.request.paths if store else [])
        self.results.set_store(store)
        self._select_result(None)
        self.summary_label.clear()
        self._reset_query()
        self._store = store
        self.refresh_results()

    def refresh_results(self, skip_if_busy: bool = False) -> None:
        """Query the store again, for results that the worker has added."""
        if self._store and not (skip_if_busy and (self._id_query.is_busy or self._summary_query.is_busy)):
            self._query_ids(preserve_selection=True)
            self._query_summary()

    def _reset_query(self) -> None:
        self.search_field.clear()
        self.filter_box.setCurrentIndex(0)
        self.table.horizontalHeader().setSortIndicator(IMAGE, Qt.SortOrder.AscendingOrder)

    def _on_query_changed(self) -> None:
        self._query_ids(preserve_selection=False)

    def _query_ids(self, preserve_selection: bool) -> None:
        if self._store:
            header = self.table.horizontalHeader()
            descending = header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder
            sort = SORT_KEYS[header.sortIndicatorSection()]
            query = ResultQuery(self.filter_box.currentData(), self.search_field.text().strip(), sort, descending)
            task = partial(call_with_new_connection, self._store, lambda store: store.query_ids(query))
            self._id_query.submit_task(task, partial(self._set_result_ids, preserve_selection))

    def _set_result_ids(self, preserve_selection: bool, result_ids: NDArray[np.int64]) -> None:
        self.results.set_result_ids(result_ids)
        row = self.results.find_row(self.selected_id) if preserve_selection else None
        if not len(result_ids):
            self._select_result(None)
        elif self.table.currentIndex().row() != (row or 0):
            self.table.setCurrentIndex(self.results.index(row or 0, IMAGE))

    def _query_summary(self) -> None:
        if self._store:
            self._summary_query.submit_task(
                partial(call_with_new_connection, self._store, ResultStore.get_summary), self._show_summary
            )

    def _show_summary(self, summary: BatchSummary) -> None:
        text = self.tr("Characters: {0:,} · Unsure: {1:,} · Checked: {2:,} · Errors: {3:,}").format(*summary[:4])
        if summary.labeled_count:
            accuracy = compute_accuracy(summary.correct_count, summary.labeled_count)
            text += "\n" + self.tr("Accuracy by folder names: {0:.1%} of {1:,}").format(accuracy, summary.labeled_count)
        if summary.confusions:
            pairs = "   ".join(f"{label}→{prediction} ×{count}" for label, prediction, count in summary.confusions)
            text += " · " + self.tr("Commonest confusions: {0}").format(pairs)
        self.summary_label.setText(text)
        self.summary_changed.emit(summary)

    def _show_lowest_confidence(self) -> None:
        self.filter_box.setCurrentIndex(self.filter_box.findData("low_confidence"))
        self.table.horizontalHeader().setSortIndicator(CONFIDENCE, Qt.SortOrder.AscendingOrder)
        self._on_query_changed()
        self.table.setFocus()

    def _show_result(self, result_id: int) -> None:
        row = self.results.find_row(result_id)
        self.table.setFocus()
        if row is None:  # The current filter excludes the result.
            self._reset_query()
            self._select_result(result_id)
            self._query_ids(preserve_selection=True)
        else:
            self.table.setCurrentIndex(self.results.index(row, IMAGE))

    def _on_row_changed(self) -> None:
        if self.table.currentIndex().isValid():
            self._select_result(int(self.results.result_ids[self.table.currentIndex().row()]))

    def _select_result(self, result_id: int | None) -> None:
        self.selected_id = self.page_view.selected_id = result_id
        self.page_view.update()
        result = self._store.get_result(result_id) if self._store and result_id else Result("")
        self.candidates.set_candidates(
            [(candidate.char, candidate.confidence) for candidate in result.candidates], result.char
        )
        self.char_field.setEnabled(bool(result_id) and not result.message)
        keyboard_hint = self.tr("Enter confirms, a number corrects, Delete takes it back.")
        self.detail_label.setText(result.message or (keyboard_hint if result.char else ""))
        if (result.source, result.page) != self._page_key:
            self._page_key = result.source, result.page
            self._page_loader.cancel_pending()
            self.page_view.show_page(QImage(), QSizeF(), {})
            if self._store and result_id and not result.message:
                task = partial(_load_page, self._store, self._image_loader, result)
                self._page_loader.submit_task(task, lambda page: self.page_view.show_page(*page))

    def _confirm_result(self) -> None:
        if self._store and self.selected_id:
            self._correct_result(self._store.get_result(self.selected_id).char)

    def _correct_result(self, char: str) -> None:
        """The query is not repeated, so the row stays visible and a wrong correction can be revised."""
        result_id = self.selected_id
        if not (self._store and result_id):
            return
        self._store.set_correction(result_id, char)
        if result_id in self.page_view.cells:
            self.page_view.cells[result_id] = replace(self.page_view.cells[result_id], correction=char)
        self.results.reload_rows()
        self._select_result(result_id)
        self._query_summary()
        self.table.setFocus()
        next_index = self.results.index(self.table.currentIndex().row() + 1, IMAGE)
        if next_index.isValid() and (char or not self.candidates.chars):
            self.table.setCurrentIndex(next_index)


def _load_page(
    store: ResultStore, image_loader: SourceImageLoader, result: Result
) -> tuple[QImage, QSizeF, dict[int, Result]]:
    page = image_loader.load_page(result)
    cells = call_with_new_connection(store, lambda connection: connection.get_page_cells(result)) if result.box else {}
    return to_qimage(downscale_image(page, max(page.shape) // 1200 or 1)), QSizeF(*page.shape[1::-1]), cells
