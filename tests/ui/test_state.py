import pytest

from hccr_desktop.errors import HccrError
from hccr_desktop.storage.settings import get_settings_path, load_settings, update_settings
from hccr_desktop.ui.state import SettingsChange, load_state, save_change


def test_only_model_and_charset_changes_replace_the_recognizer():
    state, error = load_state()
    assert error is None
    assert state.apply_change(SettingsChange(theme="dark")).recognizer is state.recognizer
    changed = state.apply_change(SettingsChange(model="tiny", charset="level1"))
    assert (changed.recognizer.path.stem, changed.recognizer.charset) == ("tiny", "level1")
    assert (changed.settings.previous_model, load_settings().model) == ("base", "base")


def test_unknown_model_is_rejected():
    with pytest.raises(HccrError, match="missing"):
        load_state()[0].apply_change(SettingsChange(model="missing"))


def test_save_preserves_fields_changed_by_another_process():
    update_settings(theme="dark")
    save_change(SettingsChange(model="tiny", guide=False))
    settings = load_settings()
    assert (settings.theme, settings.model, settings.previous_model, settings.guide) == ("dark", "tiny", "base", False)


def test_missing_model_falls_back_and_keeps_other_settings():
    update_settings(model="missing", theme="dark")
    state, error = load_state()
    assert "missing" in str(error)
    assert (state.settings.model, state.recognizer.path.stem, state.settings.theme) == ("base", "base", "dark")


def test_corrupt_settings_file_falls_back():
    get_settings_path().write_text("{")
    state, error = load_state()
    assert "settings.json" in str(error) and state.recognizer.path.stem == "base"
