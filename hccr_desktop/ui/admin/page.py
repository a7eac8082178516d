"""The Admin page, with a tab for each step from collecting samples to activating a model."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QListWidget, QStackedWidget, QWidget

from ...errors import format_error
from ...runs.run_directory import Run, list_runs
from ..state import AppState
from ..widgets.factories import make_column, make_row
from ..widgets.notice import Notice
from .clean import CleanTab
from .collect import CollectTab
from .data import DataTab
from .library import SampleLibrary
from .models import ModelsTab
from .train import TrainTab
from .watch import WatchTab


class AdminPage(QWidget):
    def __init__(self, state: AppState) -> None:
        super().__init__()
        self.library = SampleLibrary(self)
        self.notice = Notice()
        self.data = DataTab(self.library)
        self.collect = CollectTab()
        self.clean = CleanTab(self.library, state)
        self.train = TrainTab(self.library)
        self.watch = WatchTab()
        self.models = ModelsTab(self.library, state)
        self._sidebar = QListWidget()
        self._stack = QStackedWidget()
        for title, tab in (
            (self.tr("Data"), self.data),
            (self.tr("Collect"), self.collect),
            (self.tr("Clean"), self.clean),
            (self.tr("Train"), self.train),
            (self.tr("Watch"), self.watch),
            (self.tr("Models"), self.models),
        ):
            self._sidebar.addItem(title)
            self._stack.addWidget(tab)
        self._sidebar.setProperty("role", "sidebar")
        self._sidebar.setFixedWidth(104)
        self._sidebar.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        layout = make_row(self._sidebar, make_column(self.notice, self._stack))
        layout.setSpacing(14)
        self.setLayout(layout)
        self.setFocusProxy(self._sidebar)

        for sender in (self.data, self.collect, self.clean, self.models):
            sender.message_posted.connect(self.notice.show_message)
        self.library.failed.connect(lambda error: self.notice.show_message(format_error(error)))
        self._sidebar.currentRowChanged.connect(self._on_tab_selected)
        self.train.run_created.connect(self._start_run)
        self.watch.model_added.connect(self._show_model)
        self.show_tab(self.watch if any(run.is_running() for run in list_runs()) else self.data)

    def show_tab(self, tab: QWidget) -> None:
        self._sidebar.setCurrentRow(self._stack.indexOf(tab))

    def set_state(self, state: AppState) -> None:
        self.clean.set_state(state)
        self.models.set_state(state)

    def shutdown(self) -> None:
        """Stop the probe and the background tasks. Training runs are detached and continue."""
        self.train.environment.stop_probe()
        for tab in (self.collect, self.clean, self.models):
            tab.progress.cancel_task()

    def showEvent(self, event: QShowEvent) -> None:
        self.library.reload_if_changed()

    def _on_tab_selected(self, index: int) -> None:
        self.notice.hide()
        self._stack.setCurrentIndex(index)
        if self.isVisible():
            self.library.reload_if_changed()

    def _start_run(self, run: Run) -> None:
        self.train.environment.stop_probe()
        self.watch.start_run(run)
        self.show_tab(self.watch)

    def _show_model(self, name: str) -> None:
        self.show_tab(self.models)
        self.models.models_changed.emit()
        self.models.reload_models(name)
