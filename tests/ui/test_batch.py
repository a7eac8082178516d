import csv
import shutil

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QMimeData, Qt, QUrl
from PySide6.QtTest import QTest

from hccr_desktop.datasets.sample_store import get_store_path, read_stored_samples
from hccr_desktop.imaging.normalization import crop_foreground
from hccr_desktop.ui.batch.table import CHAR, CONFIDENCE
from hccr_desktop.ui.window import BATCH
from tests.support.qt_helpers import LEFT_BUTTON, wait_until
from tests.support.synthetic_samples import make_image
from tests.support.synthetic_sheets import SheetStyle, make_sheet


def open_batch_page(window):
    window.select_page(BATCH)
    return window.batch


def get_column(page, column=CHAR):
    results = page.review.results
    return [results.index(row, column).data() for row in range(results.rowCount())]


def wait_for_results(page, row_count):
    wait_until(lambda: not page.worker.is_running and page.review.results.rowCount() == row_count, timeout=600)
    return page


def run_export(page, action):
    action.trigger()
    wait_until(lambda: page.notice.message.text() != "Saving...")


@pytest.fixture
def page(window, scans, choose_path):
    (scans / "永/2.png").rename(scans / "和/3.png")
    (scans / "broken.png").write_bytes(b"no image")
    choose_path(scans)
    open_batch_page(window).directory_button.click()
    return wait_for_results(window.batch, 7)


def test_directory_yields_results_an_error_row_and_accuracy(page):
    assert get_column(page) == ["", *"书书和和永永"]
    assert get_column(page, CONFIDENCE)[0] == "Error"
    wait_until(lambda: "83.3% of 6" in page.review.summary_label.text())
    assert "和→永" in page.review.summary_label.text()


def test_sorting_and_filtering(page):
    page.review.table.horizontalHeader().setSortIndicator(CHAR, Qt.SortOrder.DescendingOrder)
    wait_until(lambda: get_column(page) == [*"永永和和书书", ""])
    page.review.search_field.setText("3.png")
    wait_until(lambda: get_column(page) == ["永"])
    page.review.search_field.setText("' OR 1 --")
    wait_until(lambda: get_column(page) == [])


def test_review_shortcut_selects_the_lowest_confidence(window, scans, press_key):
    Image.fromarray(np.minimum(make_image("永"), make_image("书")[::-1])).save(scans / "永/overlaid.png")
    open_batch_page(window).start_batch([str(scans)])
    page = wait_for_results(window.batch, 7)
    press_key(Qt.Key.Key_R, Qt.KeyboardModifier.ControlModifier)
    wait_until(lambda: page.store.get_result(page.review.selected_id).source.endswith("overlaid.png"))
    press_key(Qt.Key.Key_Return)
    assert get_column(page, CONFIDENCE)[0] == "Checked"


def test_corrections_reach_exports_and_samples_and_survive_a_restart(
    window, page, launch_window, press_key, choose_path, tmp_path
):
    press_key(Qt.Key.Key_Down)
    second_candidate = page.review.candidates.chars[1]
    press_key(Qt.Key.Key_2)
    choose_path(tmp_path / "out.csv")
    run_export(page, page.export_menu.file_actions["csv"])
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert (rows[1]["char"], rows[1]["corrected"]) == (second_candidate, "yes")

    choose_path(tmp_path / "sorted")
    for _ in range(2):
        run_export(page, page.export_menu.directories_action)
    assert sorted(path.name for path in (tmp_path / "sorted" / second_candidate).iterdir()) == ["1 (2).png", "1.png"]

    wait_until(page.export_menu.samples_action.isEnabled)
    run_export(page, page.export_menu.samples_action)
    assert [sample.label for sample in read_stored_samples(get_store_path())] == [second_candidate]

    window.close()
    assert get_column(wait_for_results(open_batch_page(launch_window()), 7))[1] == second_candidate


def test_export_never_overwrites_an_input(page, scans, choose_path):
    original_content = (scans / "永/1.png").read_bytes()
    choose_path(scans / "永/1.png")
    run_export(page, page.export_menu.file_actions["text"])
    assert "never overwritten" in page.notice.message.text()
    assert (scans / "永/1.png").read_bytes() == original_content


def test_paused_batch_resumes_after_a_restart_without_duplicates(window, launch_window, scans):
    for index in range(1500):
        shutil.copy(scans / "永/1.png", scans / f"{index}.png")
    page = open_batch_page(window)
    page.start_batch([str(scans)])
    wait_until(lambda: page.store.get_progress().completed_file_count)
    page.pause_button.click()
    assert "Paused" in page.status.text() and page.store.get_progress().completed_file_count < 1506
    window.close()
    page = open_batch_page(launch_window())
    page.pause_button.click()
    assert len({result.source for result in wait_for_results(page, 1506).store.iter_results()}) == 1506


def test_cancel_stops_the_worker_and_ends_the_batch(window, scans):
    page = open_batch_page(window)
    page.start_batch([str(scans)])
    assert page.worker.is_running
    page.cancel_button.click()
    assert (page.worker.is_running, page.store.get_progress().end_status) == (False, "cancelled")


def test_dropped_page_is_rerun_as_a_sheet_whose_cells_select_rows(window, tmp_path, drop_data):
    text = "夜来风雨声花落知多少春眠"
    glyphs = [crop_foreground(make_image(char)) for char in text]
    sheet = make_sheet(SheetStyle("tian", rows=3, columns=4), glyphs, np.random.default_rng(0))
    (tmp_path / "page.jpg").write_bytes(sheet.content)
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(tmp_path / "page.jpg")])
    drop_data(page := open_batch_page(window), data)
    wait_for_results(page, 1).notice.action_button.click()
    assert "".join(get_column(wait_for_results(page, 12))) == text
    page_view = page.review.page_view
    wait_until(lambda: page_view.cells)
    QTest.mouseClick(page_view, LEFT_BUTTON, pos=page_view.map_cell_to_widget(7).center().toPoint())
    assert page.review.table.currentIndex().row() == 6
