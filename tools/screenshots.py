"""Captures the documentation's screenshots from the real window: python -m tools.screenshots docs/images"""

import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QCursor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from hccr_desktop.datasets.sample_store import add_samples
from hccr_desktop.imaging.normalization import crop_foreground
from hccr_desktop.storage.settings import update_settings
from hccr_desktop.ui.application import open_window
from hccr_desktop.ui.window import ADMIN, BATCH, Window
from tests.support.qt_helpers import wait_until, write_strokes
from tests.support.synthetic_samples import make_image, make_strokes
from tests.support.synthetic_sheets import SheetStyle, make_sheet

POEM = "春眠不觉晓处处闻啼鸟夜来风雨声花落知多少白日依山尽黄河入海流"


def save_screenshot(window: Window, path: Path) -> None:
    """Process events for half a second first, so that pending repaints complete."""
    deadline = time.monotonic() + 0.5
    wait_until(lambda: time.monotonic() > deadline)
    window.grab().save(str(path))


def capture_pages(language: str, theme: str, temporary_directory: Path, output_directory: Path) -> None:
    os.environ["HCCR_HOME"] = str(temporary_directory / language)
    update_settings(language=language, theme=theme)
    window = open_window()
    QCursor.setPos(0, 2000)  # Outside the window, so that no widget shows a hover state.
    window.write.text_field.setText("我们学")
    write_strokes(window.write.canvas, make_strokes("写", seed=2))
    save_screenshot(window, output_directory / f"write-{language}.png")
    window.write.compact_button.click()
    save_screenshot(window, output_directory / f"compact-{language}.png")
    window.write.compact_button.click()

    glyphs = [crop_foreground(make_image(char, seed=3)) for char in POEM]
    sheet = make_sheet(SheetStyle("tian", rows=6, columns=5, skew_degrees=1.5), glyphs, np.random.default_rng(0))
    (temporary_directory / "poems.jpg").write_bytes(sheet.content)
    window.select_page(BATCH)
    window.batch.start_batch([str(temporary_directory / "poems.jpg")], as_sheets=True)
    wait_until(lambda: window.batch.review.page_view.cells)
    window.batch.review.table.selectRow(6)
    save_screenshot(window, output_directory / f"batch-{language}.png")
    if language == "en":
        capture_admin_tabs(window, language, output_directory)
    window.close()


def capture_admin_tabs(window: Window, language: str, output_directory: Path) -> None:
    add_samples((char, make_image(char, seed=seed)) for seed in range(1, 5) for char in POEM)
    add_samples([("马", make_image("鸟", seed=9))], "Wang")
    window.select_page(ADMIN)
    admin = window.admin
    wait_until(lambda: admin.data.gallery.thumbnails)
    admin.data.gallery.select_position(2)
    save_screenshot(window, output_directory / f"data-{language}.png")
    admin.show_tab(admin.collect)
    write_strokes(admin.collect.canvas, make_strokes(admin.collect.prompt_label.text(), seed=1))
    save_screenshot(window, output_directory / f"collect-{language}.png")
    admin.show_tab(admin.clean)
    admin.clean.find_button.click()
    wait_until(lambda: admin.clean.gallery.thumbnails)
    save_screenshot(window, output_directory / f"clean-{language}.png")
    admin.show_tab(admin.train)
    wait_until(lambda: "..." not in admin.train.environment.status.text().replace("…", "..."))
    save_screenshot(window, output_directory / f"train-{language}.png")
    QTest.keyClick(admin.train.recipe_box, Qt.Key.Key_Down)
    admin.train.start_button.click()
    wait_until(lambda: admin.watch.sparsity_chart.content, 300)
    save_screenshot(window, output_directory / f"watch-{language}.png")
    admin.watch.view_tabs.setCurrentIndex(1)
    wait_until(admin.watch.add_model_button.isVisible, 300)
    save_screenshot(window, output_directory / f"pruning-{language}.png")
    admin.watch.add_model_button.click()
    wait_until(lambda: admin.models.table.rows)
    admin.models.compare_button.click()
    wait_until(lambda: admin.models.accuracies)
    save_screenshot(window, output_directory / f"models-{language}.png")


if __name__ == "__main__":
    QApplication()
    with tempfile.TemporaryDirectory() as directory:
        for appearance in (("en", "light"), ("zh", "dark")):
            capture_pages(*appearance, Path(directory), Path(sys.argv[1]))
