from types import SimpleNamespace

import numpy as np
import pytest
from PySide6.QtCore import QEvent, QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QInputDevice, QMouseEvent, QPointingDevice, QTabletEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from hccr_desktop import Candidate, Recognizer
from hccr_desktop.datasets.sample_store import get_store_path, read_stored_samples
from hccr_desktop.recognition.results import REJECT_THRESHOLD
from hccr_desktop.storage.settings import load_settings
from hccr_desktop.ui.widgets.painting import to_qimage
from hccr_desktop.ui.write.rejection_hint import get_rejection_hint
from tests.support.qt_helpers import LEFT_BUTTON, drag_stroke, map_to_canvas, wait_until, write_strokes
from tests.support.synthetic_samples import make_image, make_strokes

Key, CONTROL, NO_MODIFIER = Qt.Key, Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.NoModifier


@pytest.fixture
def page(window):
    return window.write


def write_with_tablet(canvas, stroke, pressure=0.5, pointer_type=QPointingDevice.PointerType.Pen):
    """Send a synthesized mouse event after each tablet event, as Windows does."""
    pen = QPointingDevice(
        "pen", 7, QInputDevice.DeviceType.Stylus, pointer_type, QInputDevice.Capability.Pressure, 1, 3
    )
    points, Type = [QPointF(point) for point in map_to_canvas(canvas, stroke)], QEvent.Type
    steps = [(Type.TabletPress, Type.MouseButtonPress, points[0])]
    steps += [(Type.TabletMove, Type.MouseMove, point) for point in points[1:]]
    for tablet_type, mouse_type, position in [*steps, (Type.TabletRelease, Type.MouseButtonRelease, points[-1])]:
        QApplication.sendEvent(
            canvas,
            QTabletEvent(
                tablet_type, pen, position, position, pressure, 0, 0, 0, 0, 0, NO_MODIFIER, LEFT_BUTTON, LEFT_BUTTON
            ),
        )
        QApplication.sendEvent(
            canvas, QMouseEvent(mouse_type, position, position, LEFT_BUTTON, LEFT_BUTTON, NO_MODIFIER, pen)
        )


def count_dark_pixels(widget):
    image = widget.grab().toImage()
    return int((np.frombuffer(image.constBits(), np.uint8)[1::4] < 100).sum())


def test_click_inserts_the_candidate_and_clears_the_canvas(page):
    write_strokes(page.canvas, make_strokes("永"))
    first = page.candidates.buttons[0]
    assert (len(page.candidates.chars), first.accessibleName()) == (10, "1 永 yǒng")
    assert float(page.latency_panel.value_labels[1][0].text()) > 0
    QTest.mouseClick(first, LEFT_BUTTON)
    assert (page.text_field.text(), page.canvas.strokes, page.notice.isVisible()) == ("永", (), False)


def test_candidates_update_during_a_stroke(page):
    drag_stroke(page.canvas, make_strokes("一")[0])
    wait_until(lambda: page.candidates.chars)
    assert page.canvas.is_writing
    assert page.candidates.chars[0] == "一"


def test_tablet_stroke_is_not_duplicated_and_the_eraser_removes_it(page):
    horizontal, vertical = make_strokes("十")
    write_with_tablet(page.canvas, horizontal)
    write_with_tablet(page.canvas, vertical)
    assert (len(page.canvas.strokes), page.candidates.chars[0]) == (2, "十")
    write_with_tablet(page.canvas, vertical[-2:], pointer_type=QPointingDevice.PointerType.Eraser)
    assert (len(page.canvas.strokes), page.candidates.chars[0]) == (1, "一")


def test_pressure_increases_stroke_width(page):
    write_with_tablet(page.canvas, make_strokes("一")[0], pressure=0.1)
    light_pixel_count = count_dark_pixels(page.canvas)
    page.clear_button.click()
    write_with_tablet(page.canvas, make_strokes("一")[0], pressure=1)
    assert count_dark_pixels(page.canvas) > 2 * light_pixel_count > 0


def test_touch_input_draws_strokes(window, page):
    device = QTest.createTouchDevice()
    for stroke in make_strokes("人"):
        first, *rest = (page.canvas.mapTo(window, point) for point in map_to_canvas(page.canvas, stroke))
        for touch, point in [("press", first), *(("move", point) for point in rest), ("release", rest[-1])]:
            sequence = QTest.touchEvent(window, device, False)
            getattr(sequence, touch)(0, point, window)
            sequence.commit()
    assert (len(page.canvas.strokes), page.candidates.chars[0]) == (2, "人")


def test_undo_redo_and_clear_shortcuts(page, press_key):
    write_strokes(page.canvas, make_strokes("三"))
    counts = []
    for key, modifier in [
        (Key.Key_Z, CONTROL),
        (Key.Key_Y, CONTROL),
        (Key.Key_Escape, NO_MODIFIER),
        (Key.Key_Z, CONTROL),
    ]:
        press_key(key, modifier)
        counts.append(len(page.canvas.strokes))
    assert counts == [2, 3, 0, 3]


def test_selection_suggests_next_characters_and_text_can_be_edited_and_copied(page, press_key):
    write_strokes(page.canvas, make_strokes("中"))
    press_key(Key.Key_1)
    press_key(str(page.candidates.chars.index("国") + 1))
    QTest.mouseClick(page.text_field, LEFT_BUTTON)
    QTest.keyClicks(page.text_field, "12")
    press_key(Key.Key_Backspace)
    page.copy_button.click()
    assert QApplication.clipboard().text() == "中国1"


@pytest.mark.parametrize(("text", "expected"), [("自", "己"), ("早", "已"), ("𠈌自", "己")])
def test_character_before_the_cursor_reranks_candidates(page, monkeypatch, text, expected):
    candidates = [Candidate("巳", 0.4), Candidate("己", 0.3), Candidate("已", 0.3)]
    monkeypatch.setattr(Recognizer, "classify", lambda *_: [candidates])
    page.text_field.setText(text)
    write_strokes(page.canvas, make_strokes("己"))
    assert page.candidates.chars[0] == expected


def test_auto_accept_is_off_by_default_and_inserts_the_top_candidate(window, page):
    write_strokes(page.canvas, make_strokes("人"))
    assert not page._auto_accept_timer.isActive()
    page.clear_button.click()
    window.header.auto_accept_actions[600].trigger()
    write_strokes(page.canvas, make_strokes("人"))
    wait_until(lambda: page.text_field.text() == "人")


def test_correction_is_saved_only_with_consent(page, press_key):
    write_strokes(page.canvas, make_strokes("永"))
    press_key(Key.Key_2)
    assert page.notice.isVisible() and not get_store_path().exists()
    write_strokes(page.canvas, make_strokes("马"))
    QTest.mouseClick(page.char_field, LEFT_BUTTON)
    page.char_field.setText("馬")
    press_key(Key.Key_Return)
    assert not get_store_path().exists()
    page.notice.action_button.click()
    wait_until(page.notice.isVisible)
    assert [sample.label for sample in read_stored_samples(get_store_path())] == ["馬"]


def test_canvas_position_separates_full_stop_from_large_ring(page):
    angles = np.linspace(-1.5, -8, 24)
    ring = np.stack([0.85 * np.cos(angles), np.sin(angles)], axis=1)
    for expected_chars, center, radius in (("。", (0.3, 0.72), 0.08), ("0Oo〇", (0.5, 0.5), 0.3)):
        page.clear_button.click()
        write_strokes(page.canvas, [center + radius * ring])
        assert page.candidates.chars[0] in expected_chars


def test_scribbles_get_a_warning(page):
    has_warning = []
    for strokes in [make_strokes("永"), *np.random.default_rng(0).uniform(0.1, 0.9, (10, 3, 9, 2))]:
        page.clear_button.click()
        write_strokes(page.canvas, strokes)
        has_warning.append(page.caption.text().startswith("Not sure"))
        assert has_warning[-1] == (page.candidates.buttons[0].confidence < REJECT_THRESHOLD)
    assert not has_warning[0] and sum(has_warning) >= 8


@pytest.mark.parametrize(
    ("model_labels", "enabled_labels", "expected"),
    [
        ("永马", "永马", "Traditional characters and Latin letters are outside the model."),
        ("永馬", "永馬", "Latin letters are outside the model."),
        ("永a", "永a", "Traditional characters are outside the model."),
        ("永馬a", "永馬a", "Pick a character, or write it again."),
        ("永馬a", "永", "It may be outside the chosen character set."),
    ],
)
def test_rejection_hint_names_only_what_the_recognizer_lacks(qapp, model_labels, enabled_labels, expected):
    network = SimpleNamespace(manifest=SimpleNamespace(labels=model_labels))
    assert get_rejection_hint(SimpleNamespace(network=network, labels=enabled_labels)) == f"Not sure. {expected}"


@pytest.mark.parametrize("input_method", ["open", "drop", "paste"])
def test_image_is_recognized_and_its_normalized_form_is_shown(
    page, scans, choose_path, drop_data, press_key, input_method
):
    if input_method == "open":
        choose_path(scans / "永/1.png")
        page.open_button.click()
    elif input_method == "drop":
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(scans / "永/1.png")])
        drop_data(page, data)
    else:
        QApplication.clipboard().setImage(to_qimage(make_image("永")))
        press_key(Key.Key_V, CONTROL)
    wait_until(lambda: page.candidates.chars)
    assert page.candidates.chars[0] == "永"
    assert count_dark_pixels(page.latency_panel.preview) > 100


def test_read_error_is_shown_as_plain_text(page, tmp_path):
    page.open_image(str(tmp_path / "<b>.png"))
    wait_until(page.notice.isVisible)
    assert "<b>.png" in page.notice.message.text()
    assert page.notice.message.textFormat() == Qt.TextFormat.PlainText


def test_compact_mode_stays_on_top_and_copies(window, page):
    page.compact_button.click()
    wait_until(lambda: window.width() < 400)
    write_strokes(page.canvas, make_strokes("永"))
    page.candidates.buttons[0].click()
    assert window.windowFlags() & Qt.WindowType.WindowStaysOnTopHint
    assert QApplication.clipboard().text() == "永"
    page.compact_button.click()
    assert not window.windowFlags() & Qt.WindowType.WindowStaysOnTopHint


def test_model_and_charset_change_without_a_restart(user_model, window):
    write_strokes(window.write.canvas, make_strokes("永"))
    QTest.keyClick(window.header.model_box, Key.Key_End)
    QTest.keyClick(window.header.charset_box, Key.Key_End)
    QTest.keyClick(window.header.charset_box, Key.Key_Up)
    assert (window.state.recognizer.path.stem, window.state.recognizer.charset) == ("mine", "level1")
    assert (load_settings().model, window.write.candidates.chars[0]) == ("mine", "永")


def test_guide_can_be_hidden(window, page):
    before = page.canvas.grab().toImage()
    window.header.guide_action.trigger()
    assert page.canvas.grab().toImage() != before
    assert not load_settings().guide


def test_selecting_another_page_leaves_compact_mode(window, page):
    page.compact_button.click()
    window.select_page(1)
    assert not page.compact_button.isChecked()
    assert window.header.isVisible() and window.batch.isVisible()
