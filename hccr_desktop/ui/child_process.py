"""Running one of the app's modules as a child process, which ends with the window."""

import sys

from PySide6.QtCore import QObject, QProcess, Signal


class ChildProcess(QObject):
    finished = Signal(str)  # The error message; empty after a success or `stop`.

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._process = QProcess(self)
        self._process.finished.connect(self._on_finished)
        self._process.errorOccurred.connect(self._on_error)
        self._stop_requested = False

    @property
    def is_running(self) -> bool:
        return self._process.state() != QProcess.ProcessState.NotRunning

    def start(self, module: str, *arguments: str) -> None:
        self.stop()
        self._stop_requested = False
        # -P keeps the working directory, which may contain untrusted Python files, off sys.path.
        self._process.start(sys.executable, ["-P", "-m", module, *arguments])

    def stop(self) -> None:
        if self.is_running:
            self._stop_requested = True
            self._process.kill()
            self._process.waitForFinished()

    def read_stdout(self) -> str:
        return bytes(self._process.readAllStandardOutput().data()).decode(errors="replace")

    def _on_finished(self, exit_code: int, exit_status: QProcess.ExitStatus) -> None:
        stderr_lines = bytes(self._process.readAllStandardError().data()).decode(errors="replace").strip().splitlines()
        has_failed = not self._stop_requested and (exit_code != 0 or exit_status != QProcess.ExitStatus.NormalExit)
        self.finished.emit((stderr_lines or [self._process.errorString()])[-1] if has_failed else "")

    def _on_error(self, error: QProcess.ProcessError) -> None:
        if error == QProcess.ProcessError.FailedToStart:
            self.finished.emit(self._process.errorString())
