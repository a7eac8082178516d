"""The Clean tab: reviewing probable label issues, by descending score."""

from typing import Any

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QWidget

from ...datasets.label_issues import LabelIssue, rank_label_issues
from ...datasets.sample_edits import SampleEdit
from ...errors import ReadError, format_error
from ..state import AppState
from ..widgets.candidates import CharacterField
from ..widgets.factories import (
    STRETCH,
    add_shortcut,
    make_button,
    make_column,
    make_combo_box,
    make_label,
    make_panel,
    make_row,
    set_options,
)
from ..widgets.notice import format_read_errors
from .cropping import CropView
from .gallery import Gallery
from .library import SampleLibrary
from .task_progress import ProgressTracker, TaskProgress


class CleanTab(QWidget):
    message_posted = Signal(str)

    def __init__(self, library: SampleLibrary, state: AppState) -> None:
        super().__init__()
        self._state = state
        self.issues: list[LabelIssue] = []
        self._library = library
        self.root_box = make_combo_box(self.tr("Data"), {})
        self.find_button = make_button(self.tr("Find faults"), self._find_issues, "primary")
        self.progress = TaskProgress()
        self.gallery = Gallery(library)
        self.crop_view = CropView()
        self.issue_label = make_label(wrap=True)
        self.summary_label = make_label(
            self.tr("Finds samples that look mislabelled, crossed out or cluttered."), "muted", wrap=True
        )
        self.approve_button = make_button(self.tr("It is fine"), self._edit_current, tooltip="Enter")
        self.drop_button = make_button(self.tr("Drop"), lambda: self._edit_current(dropped=True), tooltip="Delete")
        self.crop_button = make_button(
            self.tr("Crop"), self._crop_current, tooltip=self.tr("Drag a box on the picture first")
        )
        self.relabel_button = make_button(
            "", lambda: self._edit_current(label=self.issues[self.gallery.position or 0].predicted_label)
        )
        self.relabel_field = CharacterField(self.tr("Relabel: type a character, then Enter"))
        self.undo_button = make_button(self.tr("Undo"), library.undo_stack.undo, tooltip="Ctrl+Z")

        self._side_panel = make_panel(
            make_column(
                self.crop_view,
                self.issue_label,
                make_row(self.approve_button, self.drop_button, self.crop_button),
                self.relabel_button,
                self.relabel_field,
            )
        )
        self._side_panel.setFixedWidth(320)
        layout = make_column(
            make_row(self.root_box, self.find_button, STRETCH, self.undo_button),
            self.progress,
            make_row(self.gallery, self._side_panel),
            self.summary_label,
        )
        layout.setStretch(2, 1)
        self.setLayout(layout)
        self._connect_signals()
        self._show_current()

    def set_state(self, state: AppState) -> None:
        self._state = state

    def _connect_signals(self) -> None:
        library = self._library
        library.loaded.connect(self._reset_issues)
        library.edited.connect(self._show_current)
        library.undo_stack.canUndoChanged.connect(self.undo_button.setEnabled)
        self.undo_button.setEnabled(False)
        self.gallery.setSelectionMode(Gallery.SelectionMode.SingleSelection)
        self.gallery.current_changed.connect(self._show_current)
        self.crop_view.box_changed.connect(lambda: self.crop_button.setEnabled(self.crop_view.box is not None))
        self.relabel_field.submitted.connect(lambda char: self._edit_current(label=char))
        self.progress.failed.connect(lambda error: self.message_posted.emit(format_error(error)))
        for key, button in (
            ("Return", self.approve_button),
            ("Enter", self.approve_button),
            ("Delete", self.drop_button),
        ):
            add_shortcut(self.gallery, key, button.click)
        add_shortcut(self, QKeySequence.StandardKey.Undo, library.undo_stack.undo)

    def _reset_issues(self) -> None:
        self.progress.cancel_task()
        set_options(self.root_box, {None: self.tr("All data")} | self._library.get_root_names())
        self.issues = []
        self.gallery.set_sample_indices(np.empty(0, np.int64))

    def _find_issues(self) -> None:
        if (sample_index := self._library.index) is None:
            return
        indices, network = sample_index.find_matching(self.root_box.currentData()), self._state.recognizer.network
        errors: list[ReadError] = []

        def rank_issues(track: ProgressTracker) -> list[LabelIssue]:
            return rank_label_issues(track(sample_index.iter_samples(indices, errors.append)), network, errors.append)

        def on_success(issues: list[LabelIssue]) -> None:
            self.issues = issues
            self.gallery.set_sample_indices(np.array([issue.sample_index for issue in issues], np.int64), 0)
            self.gallery.setFocus()
            counts = (sum(issue.score > 0 for issue in issues), len(issues), len(indices) - len(issues))
            self.summary_label.setText(
                self.tr("Worth a look: the first {0:,} of {1:,} · Not judged: {2:,}").format(*counts)
            )
            if errors:
                self.message_posted.emit(format_read_errors(errors))

        self.progress.start_task(rank_issues, len(indices), on_success)

    def _show_current(self) -> None:
        sample_index, position = self._library.index, self.gallery.position
        self._side_panel.setEnabled(position is not None)
        self.crop_view.show_sample(None, None)
        self.issue_label.clear()
        self.relabel_button.hide()
        if sample_index is None or position is None:
            return
        issue = self.issues[position]
        current_label = sample_index.get_label(issue.sample_index)
        templates = {
            "mislabelled": self.tr("Labelled {0}, but reads as {1}."),
            "crossed out": self.tr("This {0} looks crossed out."),
            "stray strokes": self.tr("This {0} seems to have a stray stroke."),
        }
        template = templates[issue.kind] if issue.score > 0 else self.tr("This {0} looks sound.")
        self.issue_label.setText(template.format(current_label, issue.predicted_label))
        self.relabel_button.setText(self.tr("Relabel as {0}").format(issue.predicted_label))
        self.relabel_button.setVisible(issue.predicted_label != current_label)
        try:
            saved_box = sample_index.get_edit(issue.sample_index).box
            self.crop_view.show_sample(sample_index.load_original(issue.sample_index), saved_box or issue.box)
        except ReadError as error:
            self.issue_label.setText(str(error))
        self.crop_button.setEnabled(self.crop_view.box is not None)

    def _crop_current(self) -> None:
        assert self._library.index is not None and self.gallery.position is not None
        original = self._library.index.load_original(self.issues[self.gallery.position].sample_index)
        try:
            SampleEdit(box=self.crop_view.box).apply_to(original)
        except ValueError:
            self.message_posted.emit(self.tr("That box holds none of the writing."))
        else:
            self._edit_current(box=self.crop_view.box)

    def _edit_current(self, **changes: Any) -> None:
        if (position := self.gallery.position) is not None:
            self._library.edit_samples([self.issues[position].sample_index], **{"dropped": False} | changes)
            self.gallery.select_position(position + 1)
            self.gallery.setFocus()
