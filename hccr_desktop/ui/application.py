"""The entry point of the graphical interface."""

import os
import sys
from types import TracebackType

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from ..errors import HccrError, format_error
from ..text.lexicon import get_pinyin
from .window import Window


def run() -> int:
    """Open the window, run the event loop, and return the exit status."""
    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))):
        raise HccrError("there is no display to open the window on; hccr --help lists the commands")
    application = QApplication(sys.argv[:1])
    window = open_window()

    def report_exception(
        error_type: type[BaseException], error: BaseException, traceback: TracebackType | None
    ) -> None:
        """Also show an uncaught error, such as a full disk, in the window: the user may have no terminal."""
        sys.__excepthook__(error_type, error, traceback)
        if isinstance(error, Exception):
            window.notice.show_message(format_error(error))
        else:
            window.close()

    sys.excepthook = report_exception
    return application.exec()


def open_window() -> Window:
    QApplication.setStyle("Fusion")
    window = Window()
    window.show()
    QTimer.singleShot(50, lambda: get_pinyin(""))  # Preloads the lexicon, which the first stroke needs.
    return window
