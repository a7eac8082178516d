"""The Write page: recognizes one character at a time and appends the selected candidate to a line of text."""

from functools import partial

from PySide6.QtCore import QMimeData, QTimer, Signal
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QImage, QKeySequence
from PySide6.QtWidgets import QApplication, QBoxLayout, QFileDialog, QWidget

from ...arrays import GrayImage
from ...datasets.sample_store import add_samples
from ...datasets.samples import Handwriting
from ...errors import PageError, format_error
from ...imaging.resizing import downscale_image
from ...inputs.images import IMAGE_SUFFIXES, load_gray_image
from ...inputs.input_file import get_suffix
from ...recognition.interactive import recognize_input
from ...text.lexicon import predict_next_characters
from ..state import AppState
from ..task_runner import TaskRunner
from ..widgets.candidates import CANDIDATE_COUNT, CandidateGrid, CharacterField
from ..widgets.factories import (
    STRETCH,
    add_shortcut,
    make_button,
    make_column,
    make_label,
    make_line_edit,
    make_panel,
    make_row,
)
from ..widgets.file_selection import get_local_paths, make_file_filter
from ..widgets.notice import Notice
from ..widgets.painting import from_qimage, to_qimage
from .canvas import Canvas
from .latency_panel import LatencyPanel
from .rejection_hint import get_rejection_hint

_LIVE_UPDATE_MS = 50


class WritePage(QWidget):
    batch_requested = Signal(list, bool)  # The paths, and whether to read them as sheets.

    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._state = state
        self._image: GrayImage | None = None
        self._image_loader = TaskRunner(self)
        self._sample_saver = TaskRunner(self, latest_only=False)
        self._live_update_timer = QTimer(self, singleShot=True, interval=_LIVE_UPDATE_MS)
        self._auto_accept_timer = QTimer(self, singleShot=True)
        self.canvas = Canvas()
        self.candidates = CandidateGrid(self)
        self.char_field = CharacterField()
        self.notice = Notice()
        self.latency_panel = LatencyPanel()
        self.caption = make_label(role="muted", wrap=True)
        self.text_field = make_line_edit(self.tr("Your text"), "text")
        self._build_layout()
        self._connect_signals()
        self.set_state(state)
        self._show_suggestions()

    def _build_layout(self) -> None:
        self.undo_button = make_button(self.tr("Undo"), self.canvas.undo_stack.undo, tooltip="Ctrl+Z")
        self.redo_button = make_button(self.tr("Redo"), self.canvas.undo_stack.redo, tooltip="Ctrl+Shift+Z")
        self.clear_button = make_button(self.tr("Clear"), self.canvas.clear, tooltip="Esc")
        self.open_button = make_button(self.tr("Open image..."), self._choose_image, tooltip="Ctrl+O")
        self.copy_button = make_button(self.tr("Copy"), self._copy_text, "primary", tooltip="Ctrl+Shift+C")
        delete_button = make_button("←", self.text_field.backspace, tooltip=self.tr("Delete the last character"))
        delete_button.setAccessibleName(delete_button.toolTip())
        self.compact_button = make_button(
            self.tr("Compact"), tooltip=self.tr("A small window that stays on top and copies as you write")
        )
        self.compact_button.setCheckable(True)

        toolbar = make_row(
            self.undo_button, self.redo_button, self.clear_button, STRETCH, self.open_button, self.compact_button
        )
        self._side_panel = make_panel(
            make_column(self.caption, self.candidates, self.char_field, self.notice, STRETCH, self.latency_panel)
        )
        self._body = make_row(make_column(self.canvas, toolbar), self._side_panel)
        self._body.setSpacing(16)
        layout = make_column(make_row(self.text_field, delete_button, self.copy_button), self._body)
        layout.setSpacing(12)
        self.setLayout(layout)
        self.setFocusProxy(self.canvas)
        self.setAcceptDrops(True)
        self._set_compact(False)

    def _connect_signals(self) -> None:
        undo_stack, Key = self.canvas.undo_stack, QKeySequence.StandardKey
        self.undo_button.setEnabled(False)
        self.redo_button.setEnabled(False)
        undo_stack.canUndoChanged.connect(self.undo_button.setEnabled)
        undo_stack.canRedoChanged.connect(self.redo_button.setEnabled)
        self.canvas.gesture_started.connect(self._on_gesture_started)
        self.canvas.stroke_extended.connect(
            lambda: self._live_update_timer.isActive() or self._live_update_timer.start()
        )
        self.canvas.changed.connect(self._on_strokes_changed)
        self._live_update_timer.timeout.connect(self._update_candidates)
        self._auto_accept_timer.timeout.connect(self._accept_top_candidate)
        self.candidates.selected.connect(self._insert_char)
        self.char_field.submitted.connect(self._insert_char)
        self.text_field.textChanged.connect(self._on_text_changed)
        self.compact_button.toggled.connect(self._set_compact)
        self._image_loader.failed.connect(self._show_error)
        self._sample_saver.failed.connect(self._show_error)
        for key, callback in (
            (Key.Undo, undo_stack.undo),
            (Key.Redo, undo_stack.redo),
            (Key.Open, self._choose_image),
            (Key.Paste, lambda: self._handle_mime_data(QApplication.clipboard().mimeData())),
            (Key.Copy, self._copy_text),
            ("Ctrl+Shift+C", self._copy_text),
            ("Esc", self.canvas.clear),
            ("Backspace", self.text_field.backspace),
        ):
            add_shortcut(self, key, callback)
        for key in ("Return", "Enter", "Space"):
            add_shortcut(self.canvas, key, self._accept_top_candidate)

    def set_state(self, state: AppState) -> None:
        previous_state, self._state = self._state, state
        self.canvas.set_guide_visible(state.settings.guide)
        self._auto_accept_timer.stop()
        self._auto_accept_timer.setInterval(max(state.settings.accept_after_ms, 0))
        if state.recognizer is not previous_state.recognizer:
            self.latency_panel.clear_timings()
            self._update_candidates()

    def open_image(self, source: str | GrayImage) -> None:
        def load_image() -> GrayImage:
            image = load_gray_image(source)
            # Raises PageError for an image of a whole page.
            self._state.recognizer.prepare(image, source if isinstance(source, str) else "")
            return image

        self._image_loader.submit_task(load_image, self._show_image)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if event.mimeData().hasImage() or get_local_paths(event.mimeData()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self._handle_mime_data(event.mimeData())

    def _handle_mime_data(self, data: QMimeData | None) -> None:
        if data is None:
            return
        paths = get_local_paths(data)
        if len(paths) == 1 and get_suffix(paths[0]) in IMAGE_SUFFIXES:
            self.open_image(paths[0])
        elif paths:
            self.batch_requested.emit(paths, False)
        elif data.hasImage() and not (image := QImage(data.imageData())).isNull():
            self.open_image(from_qimage(image))
        elif data.hasText():
            self.text_field.insert(data.text())

    def _choose_image(self) -> None:
        file_filter = make_file_filter(self.tr("Images"), IMAGE_SUFFIXES)
        if path := QFileDialog.getOpenFileName(self, self.tr("Open image"), "", file_filter)[0]:
            self.open_image(path)

    def _show_image(self, image: GrayImage) -> None:
        self.notice.hide()
        self.canvas.show_image(to_qimage(downscale_image(image, max(image.shape) // 1000 or 1)))
        self._image = image
        self._update_candidates()
        self.canvas.setFocus()

    def _on_gesture_started(self) -> None:
        self._image = None
        self._auto_accept_timer.stop()
        self._image_loader.cancel_pending()
        self.notice.hide()

    def _on_strokes_changed(self) -> None:
        self._image = None
        self._update_candidates()

    def _get_handwriting(self) -> Handwriting | None:
        return self._image if self._image is not None else self.canvas.get_cell_strokes() or None

    def _update_candidates(self) -> None:
        self._live_update_timer.stop()
        self._auto_accept_timer.stop()
        if (handwriting := self._get_handwriting()) is None:
            self._show_suggestions()
            return
        result = recognize_input(self._state.recognizer, handwriting, self._get_previous_char(), CANDIDATE_COUNT)
        self.latency_panel.add_timings(result.preprocessing_ms, result.inference_ms)
        self.latency_panel.show_normalized_image(result.normalized_image)
        candidates = [(candidate.char, candidate.confidence) for candidate in result.candidates]
        self.candidates.set_candidates(candidates, candidates[0][0] if candidates else "")
        self.char_field.setEnabled(bool(candidates))
        if not candidates:
            self.caption.setText(self.tr("No writing found."))
        elif result.is_rejected and not self.canvas.is_writing:
            self.caption.setText(get_rejection_hint(self._state.recognizer))
        else:
            self.caption.setText(self.tr("Click a character, or press its number."))
        if candidates and self._image is None and not self.canvas.is_writing and self._auto_accept_timer.interval():
            self._auto_accept_timer.start()

    def _show_suggestions(self) -> None:
        previous_char = self._get_previous_char()
        suggestions = predict_next_characters(previous_char)[:CANDIDATE_COUNT] if previous_char else []
        self.candidates.set_candidates([(char, None) for char in suggestions])
        self.caption.setText(
            self.tr("Often follows {0}").format(previous_char)
            if suggestions
            else self.tr("Write a character, or drop or paste an image.")
        )
        self.char_field.setEnabled(False)
        self.latency_panel.show_normalized_image(None)

    def _get_previous_char(self) -> str:
        # Qt's cursor position counts UTF-16 code units.
        before_cursor: bytes = self.text_field.text().encode("utf-16-le")[: 2 * self.text_field.cursorPosition()]
        return before_cursor.decode("utf-16-le", "ignore")[-1:]

    def _accept_top_candidate(self) -> None:
        if self._get_handwriting() is not None:
            self.candidates.select_candidate(0)

    def _insert_char(self, char: str) -> None:
        handwriting = self._get_handwriting()
        is_correction = [char] != self.candidates.chars[:1]
        self.canvas.clear()
        self.text_field.insert(char)
        self.canvas.setFocus()
        if handwriting is not None and is_correction:
            question = self.tr("Keep your {0} as a training sample? It stays on this computer.").format(char)
            self.notice.show_message(question, self.tr("Keep"), partial(self._save_sample, char, handwriting))

    def _save_sample(self, char: str, handwriting: Handwriting) -> None:
        self._sample_saver.submit_task(
            partial(add_samples, [(char, handwriting)]),
            lambda _: self.notice.show_message(self.tr("Kept {0}.").format(char)),
        )

    def _on_text_changed(self) -> None:
        if self._get_handwriting() is None:
            self._show_suggestions()
        if self.compact_button.isChecked():
            self._copy_text()

    def _copy_text(self) -> None:
        if self.text_field.text():
            QApplication.clipboard().setText(self.text_field.text())
            self.copy_button.setText(self.tr("Copied"))
            QTimer.singleShot(1200, self, lambda: self.copy_button.setText(self.tr("Copy")))

    def _set_compact(self, compact: bool) -> None:
        self._body.setDirection(QBoxLayout.Direction.TopToBottom if compact else QBoxLayout.Direction.LeftToRight)
        self._side_panel.setMaximumWidth(4096 if compact else 430)
        self._side_panel.setMinimumWidth(0 if compact else 380)
        self._body.setStretch(0, 1)
        self.candidates.setMaximumHeight(134 if compact else 4096)
        self.latency_panel.set_compact(compact)
        for widget in (self.char_field, self.open_button, self.redo_button):
            widget.setVisible(not compact)

    def _show_error(self, error: Exception) -> None:
        if isinstance(error, PageError):
            action_text = self.tr("Read as a sheet") if error.source else ""
            message = self.tr("This is a page of characters, not one.")
            self.notice.show_message(message, action_text, partial(self.batch_requested.emit, [error.source], True))
        else:
            self.notice.show_message(format_error(error))
