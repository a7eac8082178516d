import json

import numpy as np
import pytest

from hccr_desktop.batch.pipeline import list_inputs, recognize_batch
from hccr_desktop.batch.results import BatchOptions
from hccr_desktop.imaging.normalization import crop_foreground
from hccr_desktop.imaging.page_detection import is_page_image
from hccr_desktop.layout.sheet import segment_sheet
from tests.support.synthetic_samples import make_image
from tests.support.synthetic_sheets import LINE_COLORS, SHEET_KINDS, SheetStyle, make_sheet

POEM = "春眠不觉晓处处闻啼鸟夜来风雨声花落知多少"


def write_sheet(path, text=POEM, **style):
    crops = [None if char == "_" else crop_foreground(make_image(char, seed=1)) for char in text]
    sheet = make_sheet(SheetStyle(rows=4, columns=5, **style), crops, np.random.default_rng(0))
    path.write_bytes(sheet.content)
    return sheet


@pytest.mark.parametrize("color", LINE_COLORS)
@pytest.mark.parametrize("kind", SHEET_KINDS)
def test_every_sheet_kind_is_recognized_in_reading_order(tmp_path, recognizer, kind, color):
    sheet = write_sheet(tmp_path / "page", kind=kind, color=color, skew_degrees=-2.5, perspective=0.01)
    results = list(recognize_batch(list_inputs([tmp_path / "page"]), recognizer, BatchOptions("sheet")))
    assert [(result.row, result.column) for result in results] == [
        (row, column) for row in range(1, 5) for column in range(1, 6)
    ]
    assert sum(result.char == char for result, char in zip(results, POEM, strict=True)) >= 19
    for result, (x, y) in zip(results, sheet.centers, strict=True):
        assert result.box.left < x < result.box.right and result.box.top < y < result.box.bottom


def test_text_output_preserves_empty_cells_in_both_orders(tmp_path, hccr):
    write_sheet(tmp_path / "page.jpg", "__不觉晓处处闻歌声夜来风雨声一口田十_", kind="tian")
    by_rows = hccr("recognize", "page.jpg", "--layout", "sheet").stdout
    assert by_rows == "　　不觉晓\n处处闻歌声\n夜来风雨声\n一口田十\n"
    by_columns = hccr("recognize", "page.jpg", "--layout", "sheet", "--order", "columns").stdout
    assert by_columns.splitlines()[:2] == ["晓声声", "觉歌雨十"]


@pytest.mark.parametrize("kind", ["mi", "plain"])
def test_character_layout_rejects_a_page(tmp_path, hccr, kind):
    write_sheet(tmp_path / "page.jpg", kind=kind)
    process = hccr("recognize", "page.jpg", "--format", "jsonl")
    assert process.returncode == 1
    assert "--layout sheet" in json.loads(process.stdout)["message"]


@pytest.mark.parametrize("char", "一三小州心囊疆鬻")
def test_large_character_is_not_classified_as_page(char):
    assert not is_page_image(make_image(char, 800))


def test_blank_page_has_no_cells():
    assert segment_sheet(np.full((900, 700), 250, np.uint8)) == []
