"""The Batch page: starts, pauses and resumes a batch in a worker process, and polls its result store."""

import time
from contextlib import closing
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QKeySequence
from PySide6.QtWidgets import QFileDialog, QFrame, QMenu, QMessageBox, QProgressBar, QStackedWidget, QWidget

from ...batch.result_store import (
    ResultStore,
    create_result_store,
    delete_result_store,
    format_start_time,
    list_result_stores,
)
from ...batch.results import BatchOptions, BatchRequest
from ...errors import ReadError, format_error
from ...inputs.documents import DOCUMENT_SUFFIXES
from ...inputs.input_file import escape_surrogates
from ..child_process import ChildProcess
from ..state import AppState
from ..widgets.factories import (
    STRETCH,
    add_shortcut,
    make_button,
    make_column,
    make_combo_box,
    make_label,
    make_panel,
    make_row,
)
from ..widgets.file_selection import get_local_paths, make_file_filter
from ..widgets.notice import Notice
from .export_menu import ExportMenu
from .review import ReviewPanel

_LAYOUT_OPTIONS = (BatchOptions("character"), BatchOptions("sheet", "rows"), BatchOptions("sheet", "columns"))


class BatchPage(QWidget):
    def __init__(self, state: AppState) -> None:
        super().__init__()
        self.store: ResultStore | None = None
        self._state = state
        # The time and the completed file count from which the remaining time is estimated.
        self._rate_origin: tuple[float, int] | None = None
        self.worker = ChildProcess(self)
        self._poll_timer = QTimer(self, interval=250)
        self.notice = Notice()
        self.review = ReviewPanel()
        self.export_menu = ExportMenu(self)
        self._batches_menu = QMenu(self)
        self._build_layout()

        self._poll_timer.timeout.connect(self._poll_store)
        self.worker.finished.connect(self._on_worker_finished)
        self.export_menu.message_posted.connect(self.notice.show_message)
        self.review.failed.connect(lambda error: self.notice.show_message(format_error(error)))
        self.review.summary_changed.connect(
            lambda summary: self.export_menu.samples_action.setEnabled(summary.corrected_count > 0)
        )
        self.layout_box.activated.connect(self._suggest_rerun)
        self._batches_menu.aboutToShow.connect(self._populate_batches_menu)
        add_shortcut(self, QKeySequence.StandardKey.Open, self._choose_files)
        self.setAcceptDrops(True)
        self._open_store(next(iter(list_result_stores()), None))

    def _build_layout(self) -> None:
        self.files_button = make_button(self.tr("Read files..."), self._choose_files, "primary", tooltip="Ctrl+O")
        self.directory_button = make_button(self.tr("Read a folder..."), self._choose_directory)
        names = (self.tr("One character in each image"), self.tr("Sheets, by rows"), self.tr("Sheets, by columns"))
        self.layout_box = make_combo_box(self.tr("Layout"), dict(enumerate(names)))
        batches_button = make_button(self.tr("Batches"), role="menu")
        batches_button.setMenu(self._batches_menu)
        self._export_button = make_button(self.tr("Export"), role="menu")
        self._export_button.setMenu(self.export_menu)

        self._progress_bar = QProgressBar(textVisible=False)
        self.status = make_label(role="muted")
        self.pause_button = make_button("", self._toggle_worker)
        self.cancel_button = make_button(self.tr("Cancel"), self._cancel_batch)
        self._progress_row = make_panel(
            make_row(self._progress_bar, self.status, self.pause_button, self.cancel_button)
        )

        title = make_label(self.tr("Drop scans here"), "title")
        hint = make_label(
            self.tr("Images, folders, zips, PDFs and TIFFs. For whole pages, choose Sheets above."), "muted"
        )
        self._drop_area = QFrame()
        self._drop_area.setProperty("role", "drop")
        self._drop_area.setLayout(make_column(STRETCH, title, hint, STRETCH))
        for label in (title, hint):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._content = QStackedWidget()
        self._content.addWidget(self._drop_area)
        self._content.addWidget(self.review)
        toolbar = make_row(
            self.files_button, self.directory_button, self.layout_box, STRETCH, batches_button, self._export_button
        )
        layout = make_column(toolbar, self._progress_row, self.notice, self._content)
        layout.setStretch(3, 1)
        layout.setSpacing(12)
        self.setLayout(layout)

    def set_state(self, state: AppState) -> None:
        previous_state, self._state = self._state, state
        if state.recognizer is not previous_state.recognizer:
            self._suggest_rerun()

    def start_batch(self, paths: list[str], as_sheets: bool = False) -> None:
        """The previous batch stays on disk and is listed in the Batches menu."""
        if as_sheets and self.layout_box.currentIndex() == 0:
            self.layout_box.setCurrentIndex(1)
        self._open_store(create_result_store(self._make_request([str(Path(path).absolute()) for path in paths])))
        self._toggle_worker()

    def shutdown(self) -> None:
        """Stop the worker and close the store. An unfinished batch can be resumed later."""
        self._open_store(None)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if get_local_paths(event.mimeData()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self.start_batch(get_local_paths(event.mimeData()))

    def _make_request(self, paths: list[str]) -> BatchRequest:
        recognizer, options = self._state.recognizer, _LAYOUT_OPTIONS[self.layout_box.currentIndex()]
        return BatchRequest(paths, str(recognizer.path), recognizer.charset, options)

    def _choose_files(self) -> None:
        file_filter = make_file_filter(self.tr("Scans"), DOCUMENT_SUFFIXES | {".zip"})
        if paths := QFileDialog.getOpenFileNames(self, self.tr("Read files"), "", file_filter)[0]:
            self.start_batch(paths)

    def _choose_directory(self) -> None:
        if directory := QFileDialog.getExistingDirectory(self, self.tr("Read a folder")):
            self.start_batch([directory])

    def _open_store(self, path: Path | None) -> None:
        self.worker.stop()
        self.notice.hide()
        if self.store:
            self.store.close()
        self.store = None
        try:
            self.store = ResultStore(path) if path else None
        except ReadError as error:
            self.notice.show_message(str(error))
        if self.store:
            self.layout_box.setCurrentIndex(_LAYOUT_OPTIONS.index(self.store.request.options))
        self.export_menu.store = self.store
        self._export_button.setEnabled(self.store is not None)
        self.review.set_store(self.store)
        self._content.setCurrentWidget(self.review if self.store else self._drop_area)
        self.setFocusProxy(self.review if self.store else self.files_button)
        self._update_progress()

    def _toggle_worker(self) -> None:
        if self.worker.is_running:
            self.worker.stop()
        elif self.store:
            self._rate_origin = None
            self.worker.start("hccr_desktop.batch.worker", str(self.store.path))
            self._poll_timer.start()
            self._update_progress()
            self.review.setFocus()

    def _cancel_batch(self) -> None:
        self.worker.stop()
        if self.store:
            self.store.mark_ended("cancelled")
            self._update_progress()

    def _poll_store(self) -> None:
        self._update_progress()
        self.review.refresh_results(skip_if_busy=True)

    def _on_worker_finished(self, error_message: str) -> None:
        self._poll_timer.stop()
        self._update_progress()
        self.review.refresh_results()
        if error_message:
            self.notice.show_message(self.tr("Reading stopped: {0}").format(error_message))
        elif self.store and self.store.get_progress().end_status and self.store.has_page_errors():
            message = self.tr("Some images are whole pages, not single characters.")
            rerun_as_sheets = partial(self.start_batch, self.store.request.paths, True)
            self.notice.show_message(message, self.tr("Read as sheets"), rerun_as_sheets)

    def _update_progress(self) -> None:
        file_count, completed_count, end_status = self.store.get_progress() if self.store else (0, 0, "finished")
        self._progress_row.setVisible(end_status != "finished")
        for button in (self.pause_button, self.cancel_button):
            button.setVisible(not end_status)
        self.pause_button.setText(self.tr("Pause") if self.worker.is_running else self.tr("Resume"))
        # Progress is counted in files, so the bar is indeterminate for a single file.
        self._progress_bar.setRange(0, 0 if self.worker.is_running and (file_count or 0) < 2 else file_count or 1)
        self._progress_bar.setValue(completed_count)
        if file_count is None:
            parts = [self.tr("Finding files...")]
        else:
            parts = [self.tr("{0:,} of {1:,} files").format(completed_count, file_count)]
        if not self.worker.is_running:
            parts.append(self.tr("Cancelled") if end_status else self.tr("Paused"))
        elif file_count and self._rate_origin is None:
            self._rate_origin = time.monotonic(), completed_count
        elif file_count and self._rate_origin and completed_count > self._rate_origin[1]:
            seconds_per_file = (time.monotonic() - self._rate_origin[0]) / (completed_count - self._rate_origin[1])
            remaining_seconds = round(seconds_per_file * (file_count - completed_count))
            parts.append(self.tr("{0}:{1:02} left").format(*divmod(remaining_seconds, 60)))
        self.status.setText(" · ".join(parts))

    def _suggest_rerun(self) -> None:
        self.notice.hide()
        if self.store and self.store.request != self._make_request(self.store.request.paths):
            rerun = partial(self.start_batch, self.store.request.paths)
            self.notice.show_message(
                self.tr("These results were read with other settings."), self.tr("Read again"), rerun
            )

    def _populate_batches_menu(self) -> None:
        menu = self._batches_menu
        menu.clear()
        for path in list_result_stores():
            # A menu treats a single & as a mnemonic marker.
            title = f"{format_start_time(path)}   {_get_first_input_name(path)}".replace("&", "&&")
            action = menu.addAction(title, partial(self._open_store, path))
            action.setCheckable(True)
            action.setChecked(self.store is not None and path == self.store.path)
        menu.addSeparator()
        menu.addAction(self.tr("Delete this batch..."), self._delete_batch).setEnabled(self.store is not None)

    def _delete_batch(self) -> None:
        question = self.tr("Delete this batch's results and corrections? Your files are not touched.")
        if self.store and QMessageBox.question(self, self.tr("Delete"), question) == QMessageBox.StandardButton.Yes:
            path = self.store.path
            self._open_store(None)
            delete_result_store(path)


def _get_first_input_name(store_path: Path) -> str:
    """Return the cause of the error instead if the store cannot be opened."""
    try:
        with closing(ResultStore(store_path)) as store:
            return escape_surrogates(Path(store.request.paths[0]).name)
    except ReadError as error:
        return error.cause
