"""The Models tab: comparing, activating, importing, exporting and removing models."""

import shutil
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtGui import QColor, QShowEvent
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from ...errors import ReadError, format_error
from ...evaluation import comparison
from ...evaluation.comparison import ModelProfile
from ...models import registry
from ...models.archive import MODEL_SUFFIX
from ...storage.atomic import write_atomically
from ...storage.settings import load_settings
from ..state import AppState, SettingsChange
from ..task_runner import TaskRunner
from ..widgets.factories import (
    STRETCH,
    make_button,
    make_column,
    make_combo_box,
    make_label,
    make_row,
    make_tab_bar,
    set_options,
)
from ..widgets.model_card import ModelCardView
from .library import SampleLibrary
from .metrics_table import MetricsTable, describe_difference
from .task_progress import ProgressTracker, TaskProgress

_REMARK_COLUMN = 5
_MAX_VISIBLE_ROWS = 6


class ModelsTab(QWidget):
    message_posted = Signal(str)
    change_requested = Signal(object)  # A SettingsChange.
    models_changed = Signal()

    def __init__(self, library: SampleLibrary, state: AppState) -> None:
        super().__init__()
        self.accuracies: dict[str, float] = {}
        self._library = library
        self._state = state
        self._profiles: dict[str, ModelProfile | ReadError] = {}
        self._row_names: list[str] = []
        self._profiler = TaskRunner(self)
        self.table = MetricsTable(self.tr("Model"), self.tr("Characters"), "MB", self.tr("ms"), self.tr("Accuracy"), "")
        self.card_tabs = make_tab_bar(self.tr("Overview"), self.tr("Scores"), self.tr("Terms"), role="secondary")
        self.card = ModelCardView()
        self.root_box = make_combo_box(self.tr("Data"), {})
        self.compare_button = make_button(self.tr("Compare"), self._compare_models)
        self.progress = TaskProgress()
        self.activate_button = make_button(
            self.tr("Activate"), lambda: self._request_activation(self._get_selected_name()), "primary"
        )
        self.revert_button = make_button("", lambda: self._request_activation(self._state.settings.previous_model))
        self.import_button = make_button(self.tr("Import..."), self._import_model)
        self.export_button = make_button(self.tr("Export..."), self._export_model)
        self.remove_button = make_button(self.tr("Remove..."), self._remove_model)
        prompt = make_label(self.tr("Score every model on"), "muted")
        top_bar = make_row(prompt, self.root_box, self.compare_button, STRETCH, self.import_button)
        toolbar = make_row(self.activate_button, self.revert_button, STRETCH, self.export_button, self.remove_button)
        layout = make_column(top_bar, self.progress, self.table, toolbar, self.card_tabs, self.card)
        layout.setStretchFactor(self.card, 1)
        self.setLayout(layout)
        self.table.fit_height(_MAX_VISIBLE_ROWS)
        self.table.selectionModel().currentRowChanged.connect(self._show_card)
        self.card_tabs.currentChanged.connect(self._show_card)
        self.progress.failed.connect(lambda error: self.message_posted.emit(format_error(error)))
        self.root_box.activated.connect(lambda: self._set_accuracies({}))
        library.loaded.connect(self._populate_roots)

    def showEvent(self, event: QShowEvent) -> None:
        self.reload_models()

    def set_state(self, state: AppState) -> None:
        self._state = state
        self._update_table()

    def reload_models(self, selected_name: str = "") -> None:
        def on_success(profiles: dict[str, ModelProfile | ReadError]) -> None:
            self._profiles = profiles
            self._update_table(selected_name)

        self._profiler.submit_task(comparison.profile_installed_models, on_success)

    def _request_activation(self, name: str) -> None:
        self.change_requested.emit(SettingsChange(model=name))

    def _populate_roots(self) -> None:
        set_options(self.root_box, self._library.get_root_names())
        if self._library.index and not len(self._library.index.find_matching(self.root_box.currentData())):
            self.root_box.setCurrentIndex(self.root_box.count() - 1)

    def _get_selected_name(self) -> str:
        row = self.table.currentIndex().row()
        return self._row_names[row] if 0 <= row < len(self._row_names) else ""

    def _update_table(self, selected_name: str = "") -> None:
        settings, paths = self._state.settings, registry.list_installed_models()
        selected_name = selected_name or self._get_selected_name() or settings.model
        self._row_names = [name for name in self._profiles if name in paths]
        remarks = {name: self._get_remark(name) for name in self._row_names}
        self.table.set_rows([[*self._format_cells(name, paths[name]), text] for name, (text, _) in remarks.items()])
        self.table.fit_height(_MAX_VISIBLE_ROWS)
        for row, (_, color) in enumerate(remarks.values()):
            if color:
                self.table.item_model.item(row, _REMARK_COLUMN).setForeground(QColor(color))
        self.table.selectRow(self._row_names.index(selected_name) if selected_name in self._row_names else 0)
        self.revert_button.setText(self.tr("Go back to {0}").format(settings.previous_model.replace("&", "&&")))
        self.revert_button.setVisible(settings.previous_model in paths and settings.previous_model != settings.model)
        self._show_card()

    def _format_cells(self, name: str, path: Path) -> list[str]:
        profile, accuracy = self._profiles[name], self.accuracies.get(name)
        class_count = latency = ""
        if isinstance(profile, ModelProfile):
            class_count, latency = f"{len(profile.manifest.labels):,}", f"{profile.latency_ms:.2f}"
        megabytes = f"{path.stat().st_size / 1e6:.2f}"
        return [name, class_count, megabytes, latency, "–" if accuracy is None else f"{accuracy:.2%}"]

    def _get_remark(self, name: str) -> tuple[str, str]:
        """Return the text of the last column and its color, which is empty for the default."""
        active_name = self._state.settings.model
        if name == active_name:
            return self.tr("Active"), ""
        if name in self.accuracies and active_name in self.accuracies:
            return describe_difference(self.accuracies[name], self.accuracies[active_name], active_name)
        return "", ""

    def _show_card(self) -> None:
        if not (name := self._get_selected_name()):
            return
        profile, path = self._profiles[name], registry.list_installed_models().get(name)
        self.activate_button.setEnabled(name != self._state.settings.model)
        self.remove_button.setEnabled(path is not None and path.parent != registry.BUNDLED_MODEL_DIRECTORY)
        if isinstance(profile, ReadError):
            self.card.show_message(str(profile))
        else:
            sections = (self.card.show_overview, self.card.show_scores, self.card.show_terms)
            sections[self.card_tabs.currentIndex()](profile.manifest)

    def _compare_models(self) -> None:
        if (sample_index := self._library.index) is None:
            return
        indices = comparison.select_samples(sample_index, self.root_box.currentData())
        if not len(indices):
            self.message_posted.emit(self.tr("There are no samples to score. Add a labelled set under Data."))
            return
        names = [name for name, profile in self._profiles.items() if isinstance(profile, ModelProfile)]

        def compute_accuracies(track: ProgressTracker) -> dict[str, float]:
            return comparison.compare_models(
                names, lambda: track(comparison.iter_selected_samples(sample_index, indices))
            )

        self.progress.start_task(compute_accuracies, len(indices) * len(names), self._set_accuracies)

    def _set_accuracies(self, accuracies: dict[str, float]) -> None:
        self.accuracies = accuracies
        self._update_table()

    def _import_model(self) -> None:
        if path := QFileDialog.getOpenFileName(self, self.import_button.text(), "", f"*{MODEL_SUFFIX}")[0]:
            self.reload_models(registry.add_model(Path(path)))
            self.models_changed.emit()

    def _export_model(self) -> None:
        name = self._get_selected_name()
        path, _ = QFileDialog.getSaveFileName(self, self.export_button.text(), name + MODEL_SUFFIX, f"*{MODEL_SUFFIX}")
        if path:
            with write_atomically(Path(path)) as temporary_path:
                shutil.copyfile(registry.find_model(name), temporary_path)
            self.message_posted.emit(self.tr("Saved to {0}").format(path))

    def _remove_model(self) -> None:
        name, question = self._get_selected_name(), self.tr("Delete the selected model? This cannot be undone.")
        if QMessageBox.question(self, self.tr("Delete"), question) == QMessageBox.StandardButton.Yes:
            registry.remove_model(name)
            self.accuracies.pop(name, None)
            self.models_changed.emit()
            self.reload_models()
            if name == self._state.settings.model:
                self._request_activation(load_settings().model)  # The registry has saved a fallback.
