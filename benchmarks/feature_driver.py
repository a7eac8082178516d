"""Runs one feature through the API or the window, for features.py, and prints the seconds from request to result.

It prints nothing if the interface does not have the feature.
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import repository_path  # noqa: F401
from numpy.typing import NDArray

from hccr_desktop import Recognizer
from tests.support.synthetic_samples import make_strokes

Action = Callable[[], object]


def make_dense_strokes(path: Path) -> list[NDArray[np.float64]]:
    """Resample a character to the total point count that the text file `path` holds."""
    strokes = make_strokes("赢")
    steps = np.linspace(0, 1, int(path.read_text()) // len(strokes))
    return [
        np.stack([np.interp(steps, np.linspace(0, 1, len(stroke)), axis) for axis in stroke.T], 1) for stroke in strokes
    ]


def prepare_api_action(feature: str, path: Path) -> Action | None:
    recognizer = Recognizer()
    if feature == "strokes":
        strokes = [list(map(tuple, stroke.tolist())) for stroke in make_dense_strokes(path)]
        return partial(recognizer.recognize_strokes, strokes)
    if feature == "directory":
        return partial(recognizer.recognize_many, sorted(path.rglob("*.png")))
    return partial(recognizer.recognize, path) if feature == "photo" else None


def prepare_window_action(feature: str, path: Path) -> Action | None:
    # Imported here, so that the API's peak memory does not include Qt.
    from PySide6.QtCore import Qt
    from PySide6.QtTest import QTest
    from PySide6.QtWidgets import QApplication, QFileDialog

    from hccr_desktop.datasets.sample_store import add_source
    from hccr_desktop.ui.application import open_window
    from hccr_desktop.ui.window import ADMIN, BATCH
    from tests.support.qt_helpers import LEFT_BUTTON, drag_stroke, wait_until, write_strokes

    QApplication()
    window = open_window()
    QTest.qWait(200)

    def make_blocking(action: Action, is_done: Action) -> Action:
        def run_and_wait() -> None:
            action()
            QApplication.processEvents()
            wait_until(is_done, 200)

        return run_and_wait

    if feature == "strokes":
        *previous_strokes, last_stroke = make_dense_strokes(path)
        write_strokes(window.write.canvas, previous_strokes)
        release_button = partial(
            QTest.mouseRelease, window.write.canvas, LEFT_BUTTON, pos=drag_stroke(window.write.canvas, last_stroke)
        )
        return make_blocking(release_button, lambda: window.write.candidates.chars)
    if feature == "photo":
        return make_blocking(partial(window.write.open_image, str(path)), lambda: window.write.candidates.chars)

    if feature in ("directory", "zip", "pdf", "sheets", "xlsx"):
        window.select_page(BATCH)
        page = window.batch
        start = partial(page.start_batch, [str(path)], feature == "sheets")
        read = make_blocking(start, lambda: not page.worker.is_running and page.review.results.rowCount())
        if feature != "xlsx":
            return read
        read()
        QFileDialog.getSaveFileName = lambda *_: (f"{path}-window.xlsx", "")  # type: ignore[method-assign]
        return make_blocking(page.export_menu.file_actions["xlsx"].trigger, Path(f"{path}-window.xlsx").exists)

    add_source(str(path))
    open_library = make_blocking(partial(window.select_page, ADMIN), lambda: window.admin.data.gallery.thumbnails)
    if feature == "library":
        return open_library
    open_library()
    admin = window.admin
    if feature == "clean":
        admin.show_tab(admin.clean)
        return make_blocking(admin.clean.find_button.click, lambda: admin.clean.issues)
    if feature == "evaluate":
        admin.show_tab(admin.models)
        wait_until(lambda: admin.models.table.rows)
        return make_blocking(admin.models.compare_button.click, lambda: admin.models.accuracies)
    admin.show_tab(admin.train)
    admin.train.root_list.item(1).setCheckState(Qt.CheckState.Checked)
    admin.train.form.editors["train.steps"].setText("100")  # type: ignore[attr-defined]
    wait_until(lambda: "takes about" in admin.train.environment.status.text())
    return make_blocking(admin.train.start_button.click, lambda: admin.watch.run_status == "done")


if __name__ == "__main__":
    interface, feature_name, input_path = sys.argv[1:]
    prepare_action = prepare_api_action if interface == "api" else prepare_window_action
    if feature_action := prepare_action(feature_name, Path(input_path)):
        start_time = time.perf_counter()
        feature_action()
        print(time.perf_counter() - start_time)
