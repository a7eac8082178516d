import shutil

import pytest
from PySide6.QtWidgets import QMessageBox

from hccr_desktop.datasets.sample_store import add_samples
from hccr_desktop.models import registry
from hccr_desktop.ui.admin.metrics_table import describe_difference
from tests.support.qt_helpers import wait_until
from tests.support.synthetic_samples import make_image


def get_rows(tab):
    return {row[0]: row for row in tab.table.rows}


def test_import_activate_revert_export_and_remove(window, admin, choose_path, tmp_path, monkeypatch):
    monkeypatch.setattr(QMessageBox, "question", lambda *_: QMessageBox.StandardButton.Yes)
    bundled_names = list(registry.list_installed_models())
    admin.show_tab(tab := admin.models)
    choose_path(source := shutil.copy(registry.BUNDLED_MODEL_DIRECTORY / "tiny.hccr", tmp_path / "mine.hccr"))
    tab.import_button.click()
    wait_until(lambda: "mine" in get_rows(tab))
    tab.card_tabs.setCurrentIndex(2)
    assert "CASIA" in tab.card.toPlainText()
    tab.activate_button.click()
    assert (window.state.recognizer.path.stem, window.header.model_box.currentData()) == ("mine", "mine")
    assert (get_rows(tab)["mine"][-1], tab.revert_button.text()) == ("Active", "Go back to base")
    tab.revert_button.click()
    assert window.state.recognizer.path.stem == "base"
    choose_path(tmp_path / "copy.hccr")
    tab.export_button.click()
    assert (tmp_path / "copy.hccr").read_bytes() == source.read_bytes()
    tab.remove_button.click()
    assert list(registry.list_installed_models()) == bundled_names


def test_removing_the_active_model_activates_base(user_model, window, admin, monkeypatch):
    monkeypatch.setattr(QMessageBox, "question", lambda *_: QMessageBox.StandardButton.Yes)
    admin.show_tab(tab := admin.models)
    wait_until(lambda: user_model in get_rows(tab))
    tab.table.selectRow(list(get_rows(tab)).index(user_model))
    tab.activate_button.click()
    tab.remove_button.click()
    assert window.state.recognizer.path.stem == window.header.model_box.currentData() == "base"
    assert not tab.revert_button.isVisible() and user_model not in get_rows(tab)


def test_comparison_shows_accuracy_relative_to_the_active_model(user_model, admin):
    add_samples(
        [("永", make_image("永")), ("和", make_image("和")), ("书", make_image("书")), ("马", make_image("天"))]
    )
    admin.show_tab(tab := admin.models)
    wait_until(lambda: tab.table.rows and not admin.library.is_loading)
    tab.compare_button.click()
    wait_until(lambda: tab.accuracies)
    assert get_rows(tab)["base"][-2:] == ["75.00%", "Active"]
    assert get_rows(tab)[user_model][-2:] == ["75.00%", "the same as base"]


@pytest.mark.parametrize(
    ("accuracy", "expected"), [(0.925, "2.5 points better than base"), (0.875, "2.5 points worse than base")]
)
def test_difference_text_has_the_direction(qapp, accuracy, expected):
    assert describe_difference(accuracy, 0.9, "base")[0] == expected
