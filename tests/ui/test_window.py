import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

from PySide6.QtCore import QTranslator
from PySide6.QtGui import QRawFont

import hccr_desktop.ui
from hccr_desktop.resources import RESOURCE_DIRECTORY
from hccr_desktop.storage.settings import update_settings
from hccr_desktop.text.charsets import CHARSETS, load_charset
from hccr_desktop.ui import theme
from hccr_desktop.ui.about import AboutDialog
from tests.support.qt_helpers import wait_until, write_strokes
from tests.support.synthetic_samples import make_strokes


def test_language_change_preserves_text_and_strokes(window):
    window.write.text_field.setText("你好")
    write_strokes(window.write.canvas, make_strokes("永"))
    window.header.language_actions["zh"].trigger()
    wait_until(lambda: window.header.tabs.tabText(0) == "手写")
    assert (window.write.text_field.text(), window.write.candidates.chars[0]) == ("你好", "永")


def test_every_text_has_a_translation_that_the_bundled_font_covers(window, tmp_path):
    lupdate = shutil.which("pyside6-lupdate", path=Path(sys.executable).parent)
    source_directory = Path(hccr_desktop.ui.__file__).parent
    subprocess.run([lupdate, "-extensions", "py", source_directory, "-ts", tmp_path / "extracted.ts"], check=True)
    translator = QTranslator()
    assert translator.load(str(RESOURCE_DIRECTORY / "translations" / "zh_CN.qm"))
    translations = {
        (context.findtext("name"), source.text): translator.translate(context.findtext("name"), source.text)
        for context in ElementTree.parse(tmp_path / "extracted.ts").iter("context")
        for source in context.iter("source")
    }
    assert len(translations) > 100
    assert [key for key, text in translations.items() if not text] == []
    font = QRawFont.fromFont(theme.get_font(14))
    displayed_chars = {*"".join(translations.values()), *load_charset("extended")} - {"\n"}
    assert [char for char in displayed_chars if not font.supportsCharacter(ord(char))] == []


def test_theme_change_repaints_the_canvas(window):
    lightness = {}
    for name in ("light", "dark"):
        window.header.theme_actions[name].trigger()
        lightness[name] = window.write.canvas.grab().toImage().pixelColor(40, 100).lightness()
    assert lightness["dark"] < 90 < 200 < lightness["light"]


def test_window_opens_and_reports_a_missing_model(launch_window):
    update_settings(model="missing")
    window = launch_window()
    assert "missing" in window.notice.message.text()
    assert window.state.recognizer.path.stem == "base"


def test_header_offers_every_charset(window):
    box = window.header.charset_box
    assert {box.itemData(index) for index in range(box.count())} == set(CHARSETS)


def test_about_dialog_shows_every_term_and_the_class_count(window):
    window.header.about_action.trigger()
    dialog, manifest = window.findChild(AboutDialog), window.state.recognizer.network.manifest
    assert dialog.terms.toPlainText().splitlines() == manifest.card["terms"]
    assert f"knows {len(manifest.labels):,} characters" in dialog.model_summary.text()
