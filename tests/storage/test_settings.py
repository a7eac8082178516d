import json
from dataclasses import asdict

import pytest

from hccr_desktop import ReadError
from hccr_desktop.storage.settings import Settings, get_settings_path, load_settings, update_settings


def test_update_accepts_bom_and_crlf_and_preserves_unknown_keys():
    get_settings_path().write_bytes(b'\xef\xbb\xbf{\r\n "theme": " dark ",\r\n\r\n "later": 1\r\n}\r\n')
    update_settings(guide=False)
    assert (load_settings().theme, load_settings().guide) == ("dark", False)
    assert json.loads(get_settings_path().read_text())["later"] == 1


def test_every_field_round_trips_through_format_1():
    settings = Settings("tiny", "base", "latin", "zh_CN", "dark", False, 600)
    update_settings(**asdict(settings))
    assert load_settings() == settings
    assert json.loads(get_settings_path().read_text()) == {
        "format": 1,
        "model": "tiny",
        "previous_model": "base",
        "charset": "latin",
        "language": "zh_CN",
        "theme": "dark",
        "guide": False,
        "accept_after_ms": 600,
    }


def test_value_of_wrong_type_is_rejected():
    get_settings_path().write_text('{"guide": 1}')
    with pytest.raises(ReadError, match="guide must have the same type as true, got 1"):
        load_settings()


@pytest.mark.parametrize(("content", "message"), [("{", "Expecting"), ('{"format": 2}', "needs a newer version")])
def test_damaged_or_newer_settings_are_not_overwritten(content, message):
    get_settings_path().write_text(content)
    with pytest.raises(ReadError, match=rf"settings\.json: .*{message}"):
        update_settings(guide=False)
    assert get_settings_path().read_text() == content
