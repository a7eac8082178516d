"""A cancellable background task over many items, with a progress bar."""

import threading
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar, QWidget

from ..task_runner import TaskRunner
from ..widgets.factories import make_button, make_row

type ProgressTracker = Callable[[Iterable[Any]], Iterator[Any]]


class TaskProgress(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._runner = TaskRunner(self)
        self.failed = self._runner.failed
        self._cancel_event = threading.Event()
        self._completed_count = 0
        self._progress_bar = QProgressBar(textVisible=False)
        self._poll_timer = QTimer(self, interval=200)
        self._poll_timer.timeout.connect(self._update_progress)
        self.setLayout(make_row(self._progress_bar, make_button(self.tr("Cancel"), self.cancel_task)))
        self.hide()

    @property
    def is_busy(self) -> bool:
        return self._runner.is_busy

    def start_task[Result](
        self, task: Callable[[ProgressTracker], Result], item_count: int, on_success: Callable[[Result], object]
    ) -> None:
        """`task` must iterate through its ProgressTracker, which counts the items and raises on cancellation.

        An `item_count` of 0 shows an indeterminate bar.
        """
        self.cancel_task()
        self._cancel_event = cancel_event = threading.Event()

        def track_items(items: Iterable[Any]) -> Iterator[Any]:
            for item in items:
                if cancel_event.is_set():
                    raise InterruptedError
                self._completed_count += 1
                yield item

        self._completed_count = 0
        self._progress_bar.setRange(0, item_count)
        self._runner.submit_task(lambda: task(track_items), on_success)
        self._poll_timer.start()
        self._update_progress()

    def cancel_task(self) -> None:
        self._cancel_event.set()
        self._runner.cancel_pending()
        self._update_progress()

    def _update_progress(self) -> None:
        self._progress_bar.setValue(min(self._completed_count, self._progress_bar.maximum()))
        self.setVisible(self.is_busy)
        if not self.is_busy:
            self._poll_timer.stop()
