"""Pins each export format, from fixed results that depend on no model."""

import json

import openpyxl
import pytest

from hccr_desktop import Candidate
from hccr_desktop.batch.exporters import save_results
from hccr_desktop.batch.results import BatchOptions, Result
from hccr_desktop.imaging.geometry import Box
from tests.support.paths import FIXTURE_DIRECTORY

GOLDEN_DIRECTORY = FIXTURE_DIRECTORY / "exports"
CANDIDATES = [Candidate("永", 0.91234567), Candidate("水", 0.0654321), Candidate("=", 0.00000049)]
CHARACTER_RESULTS = [
    Result("scans/永 1.png", candidates=CANDIDATES, milliseconds=1.5),
    Result("scans/single.png", candidates=[Candidate("一", 1.0)]),
    Result("scans/corrected.png", candidates=CANDIDATES, correction="水"),
    Result("scans/typed.png", candidates=CANDIDATES, correction="泳"),
    Result('=1+1,"quoted".png', candidates=[Candidate("-", 0.5), Candidate("@", 0.25)]),
    Result("pages.pdf", page=2, candidates=CANDIDATES),
    Result("blank.png"),
    Result("a.zip/empty.png", message="the file is empty"),
    Result("pages.pdf", page=3, message="a damaged PDF"),
]


def make_sheet_results(order):
    """Return two pages of 2x3 cells in reading `order`, then a file that failed. "_" is an empty cell."""
    positions = [(row, column) for row in (1, 2) for column in (1, 2, 3)]
    if order == "columns":
        positions.sort(key=lambda position: (-position[1], position[0]))
    results = []
    for page, rows in enumerate((("_春眠", "不觉_"), ("晓_。", "___")), 1):
        for row, column in positions:
            char = rows[row - 1][column - 1]
            candidates = [] if char == "_" else [Candidate(char, 0.75), Candidate("口", 0.125)]
            box = Box(80 * column, 90 * row, 80 * column + 78, 90 * row + 78)
            results.append(Result("sheets.pdf", page, row, column, box, candidates))
    return [*results, Result("bad.jpg", message="not an image, or a damaged one")]


BATCHES = {
    "characters": (CHARACTER_RESULTS, BatchOptions()),
    "sheet-rows": (make_sheet_results("rows"), BatchOptions("sheet", "rows")),
    "sheet-columns": (make_sheet_results("columns"), BatchOptions("sheet", "columns")),
}


def read_xlsx_cells(path):
    """Return each row as "TYPE:VALUE" strings, in which the type of a formula would be f."""
    rows = openpyxl.load_workbook(path).active.iter_rows()
    return [["" if cell.value is None else f"{cell.data_type}:{cell.value}" for cell in row] for row in rows]


@pytest.mark.parametrize(("export_format", "suffix"), [("text", ".txt"), ("csv", ".csv"), ("jsonl", ".jsonl")])
@pytest.mark.parametrize("name", BATCHES)
def test_export_matches_golden_bytes(tmp_path, name, export_format, suffix):
    results, options = BATCHES[name]
    save_results(results, export_format, options, tmp_path / "export")
    assert (tmp_path / "export").read_bytes() == (GOLDEN_DIRECTORY / f"{name}{suffix}").read_bytes()


@pytest.mark.parametrize("name", BATCHES)
def test_xlsx_export_matches_golden_cells(tmp_path, name):
    results, options = BATCHES[name]
    save_results(results, "xlsx", options, tmp_path / "export.xlsx")
    expected_lines = (GOLDEN_DIRECTORY / f"{name}.xlsx.jsonl").read_bytes().splitlines()
    assert read_xlsx_cells(tmp_path / "export.xlsx") == [json.loads(line) for line in expected_lines]
