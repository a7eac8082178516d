"""The Collect tab: collecting labeled samples from prompts, on the canvas or on printed forms."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QFileDialog, QSpinBox, QWidget

from ...batch.pipeline import list_inputs
from ...datasets.collection_form import CELL_SQUARES, read_collection_form
from ...datasets.sample_store import add_samples
from ...errors import ReadError, format_error
from ...inputs.documents import DOCUMENT_SUFFIXES
from ...inputs.input_file import InputFile
from ...text.lexicon import get_pinyin, list_characters_by_frequency
from ..widgets.factories import (
    STRETCH,
    add_shortcut,
    make_button,
    make_column,
    make_form,
    make_label,
    make_line_edit,
    make_panel,
    make_row,
)
from ..widgets.file_selection import make_file_filter
from ..widgets.notice import format_read_errors
from ..write.canvas import Canvas
from .printing import write_collection_forms
from .task_progress import ProgressTracker, TaskProgress

_DEFAULT_PROMPT_COUNT = 8 * len(CELL_SQUARES)


class CollectTab(QWidget):
    message_posted = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self._position = 0
        self.canvas = Canvas()
        self.characters_field = make_line_edit(self.tr("Empty: {0} common ones").format(_DEFAULT_PROMPT_COUNT))
        self.repeat_box = QSpinBox(minimum=1, maximum=20)
        self.repeat_box.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
        self.writer_field = make_line_edit(self.tr("Me"))
        self.prompt_label = make_label(role="prompt")
        self.position_label = make_label(role="muted")
        self.save_button = make_button(self.tr("Keep and go on"), self._save_sample, "primary", tooltip="Enter")
        self.skip_button = make_button(self.tr("Skip"), lambda: self._show_prompt(self._position + 1))
        self.print_button = make_button(self.tr("Save sheets to print..."), self._save_forms)
        self.import_button = make_button(self.tr("Import filled sheets..."), self._import_forms)
        self.progress = TaskProgress()
        self._build_layout()

        for signal in (self.characters_field.textChanged, self.repeat_box.valueChanged):
            signal.connect(lambda: self._show_prompt(0))
        self.canvas.changed.connect(self._enable_buttons)
        self.progress.failed.connect(lambda error: self.message_posted.emit(format_error(error)))
        for key in ("Return", "Enter", "Space"):
            add_shortcut(self.canvas, key, self.save_button.click)
        add_shortcut(self, "Esc", self.canvas.clear)
        add_shortcut(self, QKeySequence.StandardKey.Undo, self.canvas.undo_stack.undo)
        self._show_prompt(0)

    def _build_layout(self) -> None:
        for label in (self.prompt_label, self.position_label):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        options_form = make_form(
            (self.tr("Characters"), self.characters_field),
            (self.tr("Times each"), self.repeat_box),
            (self.tr("Writer"), self.writer_field),
        )
        hint = make_label(
            self.tr("For a character that the model lacks, write it five times or more."), "muted", wrap=True
        )
        form_hint = make_label(
            self.tr("Or on paper: print the same prompts, fill them in, and scan them."), "muted", wrap=True
        )
        widgets = (
            options_form,
            hint,
            STRETCH,
            self.prompt_label,
            self.position_label,
            STRETCH,
            form_hint,
            self.print_button,
            self.import_button,
            self.progress,
        )
        side_panel = make_panel(make_column(*widgets))
        side_panel.setFixedWidth(320)
        toolbar = make_row(
            make_button(self.tr("Clear"), self.canvas.clear, tooltip="Esc"), STRETCH, self.skip_button, self.save_button
        )
        layout = make_row(make_column(self.canvas, toolbar), side_panel)
        layout.setSpacing(16)
        self.setLayout(layout)

    def _get_prompts(self) -> str:
        chars = [char for char in self.characters_field.text() if char.isprintable() and not char.isspace()]
        return "".join(chars or list_characters_by_frequency()[:_DEFAULT_PROMPT_COUNT]) * self.repeat_box.value()

    def _show_prompt(self, position: int) -> None:
        self._position, prompts = position, self._get_prompts()
        self.prompt_label.setText(prompts[position : position + 1])
        self.position_label.setText(
            self.tr("Write {0} · {1:,} of {2:,}").format(
                get_pinyin(prompts[position]) or prompts[position], position + 1, len(prompts)
            )
            if position < len(prompts)
            else self.tr("All done. The samples are under Data.")
        )
        self.canvas.clear()
        self.canvas.undo_stack.clear()

    def _enable_buttons(self) -> None:
        self.save_button.setEnabled(bool(self.prompt_label.text() and self.canvas.strokes))
        self.skip_button.setEnabled(bool(self.prompt_label.text()))

    def _save_sample(self) -> None:
        add_samples([(self.prompt_label.text(), self.canvas.get_cell_strokes())], self.writer_field.text().strip())
        self._show_prompt(self._position + 1)

    def _save_forms(self) -> None:
        if path := QFileDialog.getSaveFileName(self, self.print_button.text(), "sheets.pdf", "*.pdf")[0]:
            instructions = self.tr(
                "Write each character in the box below it. Scan the whole page, with its four corners."
            )
            write_collection_forms(self._get_prompts(), self.tr("Handwriting samples"), instructions, Path(path))
            self.message_posted.emit(self.tr("Saved to {0}").format(path))

    def _import_forms(self) -> None:
        file_filter = make_file_filter(self.tr("Scans"), DOCUMENT_SUFFIXES | {".zip"})
        if input_files := list_inputs(
            QFileDialog.getOpenFileNames(self, self.import_button.text(), "", file_filter)[0]
        ):
            self.progress.start_task(
                partial(self._read_forms, input_files, self.writer_field.text().strip()), 0, self.message_posted.emit
            )

    def _read_forms(self, input_files: list[InputFile], writer: str, track: ProgressTracker) -> str:
        errors: list[ReadError] = []
        sample_count = sum(
            add_samples(read_collection_form(input_file, errors.append), writer) for input_file in track(input_files)
        )
        return format_read_errors(errors, self.tr("Samples kept on this computer: {0:,}").format(sample_count))
