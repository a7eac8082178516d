"""Running tasks on a worker thread, with callbacks on the GUI thread."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal


class TaskRunner(QObject):
    """Runs one task at a time. With `latest_only`, submitting a task discards the results of earlier ones."""

    failed = Signal(Exception)
    _finished = Signal(object, object)

    def __init__(self, parent: QObject, latest_only: bool = True) -> None:
        super().__init__(parent)
        self._executor = ThreadPoolExecutor(1)
        self._latest_only = latest_only
        self._pending: set[Future[Any]] = set()
        self._finished.connect(self._dispatch_result, Qt.ConnectionType.QueuedConnection)

    @property
    def is_busy(self) -> bool:
        return bool(self._pending)

    def submit_task[Result](self, task: Callable[[], Result], on_success: Callable[[Result], object]) -> None:
        """`on_success` is called on the GUI thread. If `task` raises, `failed` is emitted instead."""
        if self._latest_only:
            self.cancel_pending()
        future = self._executor.submit(task)
        self._pending.add(future)
        future.add_done_callback(lambda _: self._emit_finished(future, on_success))

    def cancel_pending(self) -> None:
        """A task that has started runs to completion, but its result is discarded."""
        for future in self._pending:
            future.cancel()
        self._pending.clear()

    def _emit_finished(self, future: Future[Any], on_success: object) -> None:
        with suppress(RuntimeError):  # Raised if the window has closed and Qt has deleted this object.
            self._finished.emit(future, on_success)

    def _dispatch_result(self, future: Future[Any], on_success: Callable[[Any], object]) -> None:
        if future in self._pending:
            self._pending.remove(future)
            if error := future.exception():
                self.failed.emit(error)
            else:
                on_success(future.result())
