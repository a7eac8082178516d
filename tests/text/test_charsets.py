import string

import pytest
from fontTools.ttLib import TTFont

from hccr_desktop import HccrError
from hccr_desktop.storage.paths import FONT_PATH
from hccr_desktop.text.charsets import ASCII_SYMBOLS, SYMBOLS, filter_labels, load_charset
from hccr_desktop.text.lexicon import get_pinyin, list_characters_by_frequency


def decode_code_range(encoding, first_code, last_code):
    """Return the hanzi of a double-byte `encoding` whose codes are from `first_code` to `last_code`."""
    decoded = (code.to_bytes(2).decode(encoding, "ignore") for code in range(first_code, last_code + 1))
    return {char for char in decoded if len(char) == 1 and not char.isascii()}


def load_hanzi(charset):
    return load_charset(charset) - set(SYMBOLS)


def test_gb2312_sets_match_the_codec():
    assert load_hanzi("level1") == decode_code_range("gb2312", 0xB0A1, 0xD7F9)
    assert load_hanzi("gb2312") == decode_code_range("gb2312", 0xB0A1, 0xF7FE)


def test_simplified_has_gb2312_the_general_standard_and_all_symbols():
    simplified = load_charset("simplified")
    assert simplified >= load_charset("gb2312") | set(SYMBOLS) | set("喆堃昇镕")
    assert simplified.isdisjoint("陳國書學")


def test_traditional_has_common_big5_the_traditional_forms_and_all_symbols():
    common_big5, traditional = decode_code_range("big5", 0xA440, 0xC67E), load_charset("traditional")
    assert len(common_big5) == 5401
    assert traditional >= common_big5 | set(SYMBOLS) | set("鈹鍶")
    assert traditional.isdisjoint("陈国书学")


def test_latin_is_digits_letters_and_ascii_symbols():
    assert load_charset("latin") == set(string.digits + string.ascii_letters + ASCII_SYMBOLS)


def test_extended_has_10796_hanzi_and_90_symbols():
    assert (len(load_hanzi("extended")), len(load_charset("extended"))) == (10_796, 10_886)


def test_font_covers_extended_characters():
    with TTFont(FONT_PATH, lazy=True) as font:
        assert load_charset("extended") - set(map(chr, font.getBestCmap())) == set()


def test_lexicon_covers_extended_hanzi():
    assert [char for char in load_hanzi("extended") if not get_pinyin(char)] == []
    assert set(list_characters_by_frequency()) == load_hanzi("extended")
    assert [get_pinyin(char) for char in "永陳喆"] == ["yǒng", "chén", "zhé"]


@pytest.mark.parametrize(
    ("charset", "expected"),
    [("all", "陳a永陈，😀"), ("simplified", "a永陈，"), ("traditional", "陳a永，"), ("latin", "a"), ("level1", "永陈")],
)
def test_filter_labels_preserves_order(charset, expected):
    assert "".join(filter_labels("陳a永陈，😀", charset)) == expected


def test_unknown_charset_error_lists_the_choices():
    with pytest.raises(HccrError, match=r"'big5'.*simplified, traditional, latin"):
        filter_labels("永", "big5")
