"""The Export menu: results as a file or as class directories, and corrections as training samples."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFileDialog, QMenu, QWidget

from ...batch import exporters
from ...batch.corrections import add_corrections_as_samples
from ...batch.result_store import ResultStore
from ...batch.source_images import SourceImageLoader, check_output_is_not_input
from ...errors import ReadError, format_error
from ..task_runner import TaskRunner
from ..widgets.notice import format_read_errors
from .review import call_with_new_connection


class ExportMenu(QMenu):
    message_posted = Signal(str)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.store: ResultStore | None = None
        self._runner = TaskRunner(self, latest_only=False)
        self._runner.failed.connect(lambda error: self.message_posted.emit(format_error(error)))
        titles: dict[exporters.ExportFormat, str] = {
            "text": self.tr("Text..."),
            "csv": self.tr("CSV..."),
            "xlsx": self.tr("Excel workbook..."),
            "jsonl": self.tr("JSON Lines..."),
        }
        self.file_actions = {
            export_format: self.addAction(title, partial(self._choose_output_file, export_format))
            for export_format, title in titles.items()
        }
        self.directories_action = self.addAction(
            self.tr("Images, in a folder for each character..."), self._choose_output_directory
        )
        self.addSeparator()
        self.samples_action = self.addAction(
            self.tr("Keep checked results as training samples"), lambda: self._start_export(self._save_samples)
        )

    def _choose_output_file(self, export_format: exporters.ExportFormat) -> None:
        suffix = exporters.EXPORT_SUFFIXES[export_format]
        name, _ = QFileDialog.getSaveFileName(self.parentWidget(), self.tr("Export"), f"results{suffix}", f"*{suffix}")
        if name:
            path = Path(name)
            # The dialog confirmed overwriting only for the name as typed, without the suffix.
            if not path.suffix and not path.with_suffix(suffix).exists():
                path = path.with_suffix(suffix)
            self._start_export(partial(self._write_file, export_format, path))

    def _choose_output_directory(self) -> None:
        if directory := QFileDialog.getExistingDirectory(self.parentWidget(), self.tr("Export")):
            self._start_export(partial(self._write_class_directories, Path(directory)))

    def _start_export(self, export: Callable[[ResultStore], str]) -> None:
        """`export` runs on the worker thread and returns the message to show."""
        if self.store:
            self.message_posted.emit(self.tr("Saving..."))
            self._runner.submit_task(partial(call_with_new_connection, self.store, export), self.message_posted.emit)

    def _write_file(self, export_format: exporters.ExportFormat, path: Path, store: ResultStore) -> str:
        if path.exists():
            check_output_is_not_input(path, SourceImageLoader(store.request.paths).list_input_files())
        exporters.save_results(store.iter_results(), export_format, store.request.options, path)
        return self.tr("Saved to {0}").format(path)

    def _write_class_directories(self, directory: Path, store: ResultStore) -> str:
        errors: list[ReadError] = []
        loader = SourceImageLoader(store.request.paths)
        exporters.export_class_directories(store.iter_results(), loader, directory, errors.append)
        return format_read_errors(errors, self.tr("Saved to {0}").format(directory))

    def _save_samples(self, store: ResultStore) -> str:
        errors: list[ReadError] = []
        sample_count = add_corrections_as_samples(store, errors.append)
        return format_read_errors(errors, self.tr("Samples kept on this computer: {0:,}").format(sample_count))
