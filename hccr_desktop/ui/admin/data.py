"""The Data tab: adding, browsing and editing labeled samples."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeySequence, QStandardItem, QStandardItemModel
from PySide6.QtWidgets import QFileDialog, QHeaderView, QMenu, QWidget

from ...datasets import sample_store
from ...datasets.casia import PARSERS
from ...errors import format_error
from ...inputs.input_file import escape_surrogates
from ..task_runner import TaskRunner
from ..widgets.candidates import CharacterField
from ..widgets.factories import (
    STRETCH,
    add_shortcut,
    make_button,
    make_column,
    make_combo_box,
    make_label,
    make_line_edit,
    make_panel,
    make_row,
    set_options,
)
from ..widgets.file_selection import make_file_filter
from ..widgets.notice import format_read_errors
from ..widgets.table import Table
from .gallery import Gallery
from .library import SampleLibrary


class DataTab(QWidget):
    message_posted = Signal(str)

    def __init__(self, library: SampleLibrary) -> None:
        super().__init__()
        self._library = library
        self._transfer_runner = TaskRunner(self, latest_only=False)
        self.root_box = make_combo_box(self.tr("Data"), {})
        self.group_box = make_combo_box(
            self.tr("Count"), {"char": self.tr("By character"), "writer": self.tr("By writer")}
        )
        self.status_box = make_combo_box(self.tr("Show"), {False: self.tr("In use"), True: self.tr("Removed")})
        self.search_field = make_line_edit(self.tr("Find"))
        self.count_model = QStandardItemModel(0, 2, self)
        self.count_table = Table()
        self.gallery = Gallery(library)
        self.summary_label = make_label(role="muted", wrap=True)
        self.relabel_field = CharacterField(self.tr("Relabel: type a character, then Enter"))
        self.remove_button = make_button("", self._remove_or_restore, tooltip="Delete")
        self.undo_button = make_button(self.tr("Undo"), library.undo_stack.undo, tooltip="Ctrl+Z")
        self._build_layout()
        self._connect_signals()

    def _build_layout(self) -> None:
        menu = QMenu(self)
        self.add_files_action = menu.addAction(self.tr("Add CASIA files or zips..."), self._add_files)
        self.add_directory_action = menu.addAction(self.tr("Add a folder..."), self._add_directory)
        self.remove_source_action = menu.addAction(self.tr("Take this data off the list"), self._remove_source)
        menu.addSeparator()
        self.export_action = menu.addAction(self.tr("Export my samples..."), self._export_samples)
        self.import_action = menu.addAction(self.tr("Import samples..."), self._import_samples)
        menu_button = make_button(self.tr("Add or export"), role="menu")
        menu_button.setMenu(menu)

        self.count_table.setModel(self.count_model)
        self.count_table.enable_row_selection()
        self.count_table.horizontalHeader().hide()
        self.count_table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        side_panel = make_panel(make_column(self.group_box, self.search_field, self.count_table))
        side_panel.setFixedWidth(180)
        sample_column = make_column(self.gallery, make_row(self.relabel_field, self.remove_button, self.undo_button))
        layout = make_column(
            make_row(self.root_box, self.status_box, STRETCH, menu_button),
            make_row(side_panel, sample_column),
            self.summary_label,
        )
        layout.setStretch(1, 1)
        self.setLayout(layout)

    def _connect_signals(self) -> None:
        library = self._library
        library.loaded.connect(self._populate_roots)
        library.loading_started.connect(lambda: self.summary_label.setText(self.tr("Reading the data...")))
        library.edited.connect(lambda: self._update_counts(self.gallery.position))
        library.undo_stack.canUndoChanged.connect(self.undo_button.setEnabled)
        self.undo_button.setEnabled(False)
        for box in (self.root_box, self.group_box, self.status_box):
            box.activated.connect(lambda: self._update_counts(preserve_group=False))
        self.search_field.textChanged.connect(lambda: self._update_counts(preserve_group=False))
        self.count_table.selectionModel().currentRowChanged.connect(lambda: self._show_samples())
        self.gallery.selectionModel().selectionChanged.connect(self._enable_controls)
        self.relabel_field.submitted.connect(
            lambda char: library.edit_samples(self.gallery.get_selected_indices(), label=char)
        )
        self._transfer_runner.failed.connect(lambda error: self.message_posted.emit(format_error(error)))
        add_shortcut(self.gallery, "Delete", self._remove_or_restore)
        add_shortcut(self, QKeySequence.StandardKey.Undo, library.undo_stack.undo)
        add_shortcut(self, QKeySequence.StandardKey.Redo, library.undo_stack.redo)

    def _populate_roots(self) -> None:
        set_options(self.root_box, {None: self.tr("All data")} | self._library.get_root_names())
        self._update_counts(preserve_group=False)
        if errors := self._library.index and self._library.index.errors:
            self.message_posted.emit(format_read_errors(errors))

    def _update_counts(self, position: int | None = None, preserve_group: bool = True) -> None:
        if (sample_index := self._library.index) is None:
            return
        indices = sample_index.find_matching(self.root_box.currentData(), dropped=self.status_box.currentData())
        char_counts, writer_counts = (
            np.bincount(column[indices]) for column in (sample_index.code_points, sample_index.writer_indices)
        )
        counts = char_counts if self.group_box.currentData() == "char" else writer_counts
        selected_key, search_text = self._get_group_key() if preserve_group else None, self.search_field.text().strip()
        groups: list[tuple[int | None, str, int]] = [(None, self.tr("All"), len(indices))]
        for key in np.flatnonzero(counts).tolist():
            name = (
                chr(key)
                if counts is char_counts
                else escape_surrogates(sample_index.writer_names[key]) or self.tr("Me")
            )
            if search_text in name or name in search_text:
                groups.append((key, name, int(counts[key])))
        self.count_table.selectionModel().blockSignals(True)
        self.count_model.setRowCount(0)
        for group, name, count in groups:
            items = [QStandardItem(name), QStandardItem(f"{count:,}")]
            items[0].setData(group)
            items[1].setTextAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            self.count_model.appendRow(items)
        keys = [key for key, _, _ in groups]
        self.count_table.selectRow(
            keys.index(selected_key) if selected_key in keys[1:] else int(bool(search_text) and len(keys) > 1)
        )
        self.count_table.selectionModel().blockSignals(False)
        totals = (len(indices), np.count_nonzero(char_counts), np.count_nonzero(writer_counts))
        self.summary_label.setText(
            self.tr("Samples: {0:,} · Characters: {1:,} · Writers: {2:,}").format(*totals)
            if len(sample_index.code_points)
            else self.tr(
                "No samples yet. Write some under Collect, or add CASIA files or folders named for characters."
            )
        )
        self.remove_source_action.setEnabled(bool(self.root_box.currentData()))
        self._show_samples(position)

    def _get_group_key(self) -> int | None:
        key: int | None = self.count_table.currentIndex().siblingAtColumn(0).data(Qt.ItemDataRole.UserRole + 1)
        return key

    def _show_samples(self, position: int | None = None) -> None:
        if sample_index := self._library.index:
            code_point, writer_index = (
                (self._get_group_key(), None)
                if self.group_box.currentData() == "char"
                else (None, self._get_group_key())
            )
            indices = sample_index.find_matching(
                self.root_box.currentData(), code_point, writer_index, self.status_box.currentData()
            )
            self.gallery.set_sample_indices(indices, position)
            self._enable_controls()

    def _enable_controls(self) -> None:
        self.remove_button.setText(self.tr("Restore") if self.status_box.currentData() else self.tr("Remove"))
        for control in (self.remove_button, self.relabel_field):
            control.setEnabled(self.gallery.selectionModel().hasSelection())

    def _remove_or_restore(self) -> None:
        self._library.edit_samples(self.gallery.get_selected_indices(), dropped=not self.status_box.currentData())

    def _add_files(self) -> None:
        file_filter = make_file_filter(self.tr("CASIA files"), [*PARSERS, ".zip"])
        self._add_sources(QFileDialog.getOpenFileNames(self, self.tr("Add data"), "", file_filter)[0])

    def _add_directory(self) -> None:
        self._add_sources([QFileDialog.getExistingDirectory(self, self.tr("Add data"))])

    def _add_sources(self, paths: list[str]) -> None:
        for path in filter(None, paths):
            sample_store.add_source(path)
        self._library.reload_if_changed()

    def _remove_source(self) -> None:
        if self._library.index:
            sample_store.remove_source(self._library.index.roots[self.root_box.currentData()])
            self.root_box.setCurrentIndex(0)
            self._library.reload_if_changed()

    def _export_samples(self) -> None:
        if name := QFileDialog.getSaveFileName(
            self, self.export_action.text(), f"samples{sample_store.STORE_SUFFIX}", f"*{sample_store.STORE_SUFFIX}"
        )[0]:
            self._start_transfer(partial(sample_store.export_samples, Path(name)), self.tr("Saved to {1}"), name)

    def _import_samples(self) -> None:
        if name := QFileDialog.getOpenFileName(self, self.import_action.text(), "", f"*{sample_store.STORE_SUFFIX}")[0]:
            self._start_transfer(
                partial(sample_store.import_samples, Path(name)), self.tr("New samples from {1}: {0:,}"), name
            )

    def _start_transfer(self, task: Callable[[], object], template: str, name: str) -> None:
        """`template` is formatted with the result of `task`, then with `name`."""

        def on_success(result: object) -> None:
            self.message_posted.emit(template.format(result, name))
            self._library.reload_if_changed()

        self._transfer_runner.submit_task(task, on_success)
