import shutil

import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QFileDialog

from hccr_desktop.models.registry import BUNDLED_MODEL_DIRECTORY
from hccr_desktop.storage.settings import update_settings
from hccr_desktop.ui.application import open_window
from hccr_desktop.ui.window import ADMIN
from tests.support.qt_helpers import wait_until


@pytest.fixture
def launch_window(qtbot):
    update_settings(language="en")

    def open_active_window():
        window = open_window()
        qtbot.addWidget(window)
        with qtbot.waitActive(window, timeout=60_000):
            window.activateWindow()
        return window

    return open_active_window


@pytest.fixture
def window(launch_window):
    return launch_window()


@pytest.fixture
def admin(window):
    window.select_page(ADMIN)
    wait_until(lambda: window.admin.library.index)
    return window.admin


@pytest.fixture
def user_model(data_directory):
    """Installs a copy of base, and returns its name."""
    (data_directory / "models").mkdir()
    return shutil.copy(BUNDLED_MODEL_DIRECTORY / "base.hccr", data_directory / "models" / "mine.hccr").stem


@pytest.fixture
def press_key(qtbot):
    """Sends a key to the widget that has the focus."""

    def send_key(key, modifier=Qt.KeyboardModifier.NoModifier):
        qtbot.keyClick(QApplication.focusWidget(), key, modifier)

    return send_key


@pytest.fixture
def drop_data():
    def send_drop_events(widget, mime_data):
        button, modifier = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
        for event_type in (QDragEnterEvent, QDropEvent):
            event = event_type(QPointF(50, 50), Qt.DropAction.CopyAction, mime_data, button, modifier)
            QApplication.sendEvent(widget, event)

    return send_drop_events


@pytest.fixture
def choose_path(monkeypatch):
    """Sets the path that every file dialog returns."""

    def patch_dialogs(path):
        monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(path), ""))
        monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: ([str(path)], ""))
        monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(path), ""))
        monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(path))

    return patch_dialogs
