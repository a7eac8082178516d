import cv2
import numpy as np
import pypdfium2
import pytest
from PIL import Image
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from hccr_desktop.datasets.casia import encode_pot_record
from hccr_desktop.datasets.collection_form import CELL_SQUARES, PAGE_SIZE_MM
from hccr_desktop.datasets.sample_store import add_samples, get_store_path, read_stored_samples
from hccr_desktop.datasets.samples import Trajectory
from hccr_desktop.trainer.synthesis.ink_simulation import simulate_ink
from hccr_desktop.trainer.synthesis.rasterization import normalize_trajectory
from hccr_desktop.ui.window import ADMIN
from tests.support.qt_helpers import LEFT_BUTTON, wait_until, write_strokes
from tests.support.synthetic_samples import make_image, make_strokes

TEXT = "春眠不觉晓处处闻啼鸟夜来风雨声花落知多少"


def get_visible_labels(admin):
    return "".join(map(admin.library.index.get_label, admin.data.gallery.sample_indices))


def test_added_source_is_counted_filtered_and_edited_without_modifying_its_files(
    admin, scans, choose_path, press_key, launch_window
):
    (scans / "7-c.pot").write_bytes(
        content := b"".join(encode_pot_record(char, Trajectory.from_strokes(make_strokes(char))) for char in "人永")
    )
    choose_path(scans)
    admin.data.add_directory_action.trigger()
    wait_until(lambda: len(admin.data.gallery.thumbnails) == 8)
    assert admin.data.summary_label.text() == "Samples: 8 · Characters: 4 · Writers: 3"
    assert not any(thumbnail.isNull() for thumbnail in admin.data.gallery.thumbnails.values())
    admin.data.search_field.setText("永")
    assert get_visible_labels(admin) == "永永永"
    admin.data.search_field.clear()

    admin.data.gallery.setFocus()
    admin.data.gallery.select_position(0)
    admin.data.relabel_field.submitted.emit("入")
    admin.data.gallery.select_position(2)
    press_key(Qt.Key.Key_Delete)
    press_key(Qt.Key.Key_Delete)
    assert get_visible_labels(admin) == "入永和和永永"
    admin.data.undo_button.click()
    assert get_visible_labels(admin) == "入永书和和永永"
    assert (scans / "7-c.pot").read_bytes() == content and len(list(scans.rglob("*.png"))) == 6

    (second_window := launch_window()).select_page(ADMIN)
    wait_until(lambda: second_window.admin.library.index)
    assert get_visible_labels(second_window.admin) == "入永书和和永永"


def test_export_applies_edits_and_import_skips_duplicates(admin, choose_path, tmp_path, monkeypatch):
    add_samples([(char, make_image(char)) for char in "永和书"], "Li")
    admin.library.reload_if_changed()
    wait_until(lambda: get_visible_labels(admin) == "永和书")
    admin.library.edit_samples([0], dropped=True)
    admin.library.edit_samples([1], label="利")
    choose_path(tmp_path / "mine.sqlite")
    admin.data.export_action.trigger()
    wait_until(admin.notice.isVisible)
    monkeypatch.setenv("HCCR_HOME", str(tmp_path / "other"))
    for new_count in ("2", "0"):
        admin.data.import_action.trigger()
        wait_until(lambda new_count=new_count: admin.notice.message.text().endswith(f": {new_count}"))
    assert [(sample.label, sample.writer) for sample in read_stored_samples(get_store_path())] == [
        ("利", "Li"),
        ("书", "Li"),
    ]


def test_printed_form_round_trips_with_its_labels(admin, choose_path, tmp_path, recognizer):
    prompts, rng = TEXT * 4, np.random.default_rng(0)
    admin.collect.characters_field.setText(TEXT)
    admin.collect.repeat_box.setValue(4)
    choose_path(tmp_path / "sheets.pdf")
    admin.collect.print_button.click()
    scanned_pages = []
    for index, page in enumerate(pypdfium2.PdfDocument(tmp_path / "sheets.pdf")):
        page_image = np.array(page.render(scale=200 / 72).to_pil().convert("L"))
        for cell_index, (char, cell) in enumerate(
            zip(prompts[index * len(CELL_SQUARES) :], CELL_SQUARES, strict=False)
        ):
            left, top, side = (round(length * page_image.shape[1] / PAGE_SIZE_MM[0]) for length in cell)
            ink = cv2.resize(
                simulate_ink(normalize_trajectory(Trajectory.from_strokes(make_strokes(char)).points), 0.5, rng),
                (side - 10,) * 2,
            )
            cell_image = page_image[top + 5 : top + side - 5, left + 5 : left + side - 5]
            cell_image[:] = cell_image if cell_index == 3 else cv2.normalize(ink, None, 30, 255, cv2.NORM_MINMAX)
        # Cell 3 is left blank, and the second page is scanned upside down.
        scanned_pages.append(
            Image.fromarray(page_image).rotate((2.5, 177)[index], Image.Resampling.BILINEAR, True, fillcolor=255)
        )
    scanned_pages[0].save(
        tmp_path / "filled.pdf", save_all=True, append_images=[*scanned_pages[1:], Image.new("L", (99, 99), 255)]
    )
    choose_path(tmp_path / "filled.pdf")
    admin.collect.import_button.click()
    wait_until(lambda: "kept" in admin.notice.message.text(), timeout=600)
    assert "filled.pdf, page 3: not a collection sheet" in admin.notice.message.text()
    samples = list(read_stored_samples(get_store_path()))
    assert [sample.label for sample in samples] == [
        char for cell_index, char in enumerate(prompts) if cell_index % len(CELL_SQUARES) != 3
    ]
    assert np.mean([recognizer.recognize(sample.load_image())[0].char == sample.label for sample in samples]) > 0.85


@pytest.fixture
def clean_tab(admin):
    """The Clean tab, after ranking 60 clean samples and one with each kind of issue."""
    crossed, stray = make_image("明", seed=7), np.pad(make_image("书"), 40, constant_values=255)
    cv2.line(crossed, (10, 12), (86, 84), 0, 2)
    cv2.line(crossed, (86, 10), (10, 86), 0, 2)
    cv2.line(stray, (150, 70), (154, 100), 0, 2)
    add_samples([("马", make_image("和")), ("明", crossed), ("书", stray)])
    add_samples((char, make_image(char, seed=seed)) for char in TEXT for seed in (1, 2, 3))
    admin.show_tab(admin.clean)
    wait_until(lambda: len(admin.library.index.code_points))
    admin.clean.find_button.click()
    wait_until(lambda: admin.clean.issues, timeout=600)
    return admin.clean


def test_issues_rank_first_and_can_be_relabeled_dropped_and_cropped(clean_tab):
    top_issues = {issue.kind: (position, issue.sample_index) for position, issue in enumerate(clean_tab.issues[:3])}
    assert {kind: index for kind, (_, index) in top_issues.items()} == {
        "mislabelled": 0,
        "crossed out": 1,
        "stray strokes": 2,
    }
    for kind, button in (
        ("mislabelled", clean_tab.relabel_button),
        ("crossed out", clean_tab.drop_button),
        ("stray strokes", clean_tab.crop_button),
    ):
        clean_tab.gallery.select_position(top_issues[kind][0])
        button.click()
    relabeled, cropped, *_ = read_stored_samples(get_store_path())
    assert (relabeled.label, cropped.label) == ("和", "书")
    assert max(cropped.load_image().shape) < 96


def test_dragged_box_crops_the_sample(clean_tab):
    index, center = clean_tab.issues[0].sample_index, clean_tab.crop_view.rect().center()
    QTest.mousePress(clean_tab.crop_view, LEFT_BUTTON, pos=center - QPoint(50, 30))
    QTest.mouseMove(clean_tab.crop_view, center + QPoint(50, 30))
    QTest.mouseRelease(clean_tab.crop_view, LEFT_BUTTON, pos=center + QPoint(50, 30))
    clean_tab.crop_button.click()
    height, width = list(read_stored_samples(get_store_path()))[index].load_image().shape
    assert width / height == pytest.approx(5 / 3, abs=0.15)


def test_collected_sample_is_labeled_with_its_prompt(admin, press_key):
    admin.show_tab(tab := admin.collect)
    tab.characters_field.setText("永 馬人")
    write_strokes(tab.canvas, make_strokes("永"))
    press_key(Qt.Key.Key_Return)
    press_key(Qt.Key.Key_Return)  # The canvas is empty, so no sample is saved.
    tab.skip_button.click()
    write_strokes(tab.canvas, make_strokes("人"))
    tab.save_button.click()
    assert [sample.label for sample in read_stored_samples(get_store_path())] == ["永", "人"]
    assert "All done" in tab.position_label.text()
