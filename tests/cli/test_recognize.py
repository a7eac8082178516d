import csv
import json
import shutil

import openpyxl
import pytest
from PIL import Image

from hccr_desktop.text.charsets import load_charset
from tests.support.synthetic_samples import make_image


def parse_jsonl(process):
    return [json.loads(line) for line in process.stdout.splitlines()]


def test_jsonl_has_one_line_per_image(hccr, scans):
    process = hccr("recognize", "scans", "--format", "jsonl", "--top", "3")
    assert process.returncode == 0
    assert [(row["source"], row["candidates"][0]["char"], len(row["candidates"])) for row in parse_jsonl(process)] == [
        (f"scans/{char}/{seed}.png", char, 3) for char in sorted("永和书") for seed in (1, 2)
    ]


def test_unreadable_files_are_reported_and_others_are_recognized(hccr, scans, tmp_path):
    (tmp_path / "empty.png").touch()
    (tmp_path / "truncated.png").write_bytes((scans / "永/1.png").read_bytes()[:200])
    Image.new("L", (40, 40), 255).save(tmp_path / "blank.png")
    unreadable_names = ["missing.png", "empty.png", "truncated.png"]
    process = hccr("recognize", *unreadable_names, "blank.png", "scans/永/1.png", "--format", "jsonl")
    assert process.returncode == 1
    assert [row["status"] for row in parse_jsonl(process)] == ["error", "error", "error", "blank", "ok"]
    assert [line.split(": ")[1] for line in process.stderr.splitlines()] == unreadable_names


@pytest.mark.parametrize("name", ["pages.pdf", "pages.tif"])
def test_document_results_have_page_numbers(hccr, tmp_path, name):
    first, second = (Image.fromarray(make_image(char)) for char in "永和")
    first.save(tmp_path / name, save_all=True, append_images=[second])
    rows = parse_jsonl(hccr("recognize", name, "--format", "jsonl"))
    assert [(row["page"], row["candidates"][0]["char"]) for row in rows] == [(1, "永"), (2, "和")]


@pytest.mark.parametrize("charset", ["simplified", "traditional", "latin"])
def test_charset_limits_candidates_to_its_intersection_with_model_labels(hccr, scans, recognizer, charset):
    expected_chars = load_charset(charset) & set(recognizer.labels)
    options = ("--charset", charset, "--top", len(recognizer.labels), "--format", "jsonl")
    (row,) = parse_jsonl(hccr("recognize", "scans/书/1.png", *options))
    assert sorted(candidate["char"] for candidate in row["candidates"]) == sorted(expected_chars)
    assert sum(candidate["confidence"] for candidate in row["candidates"]) == pytest.approx(1, abs=0.01)
    assert (row["candidates"][0]["char"] == "书") == (charset == "simplified")


def test_file_name_is_not_exported_as_formula(hccr, scans, tmp_path):
    shutil.copy(scans / "永/1.png", tmp_path / "=1+1.png")
    hccr("recognize", "=1+1.png", "-o", "out.csv")
    hccr("recognize", "=1+1.png", "-o", "out.xlsx")
    assert (tmp_path / "out.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    (row,) = csv.DictReader((tmp_path / "out.csv").read_text(encoding="utf-8-sig").splitlines())
    assert (row["source"], row["char"]) == ("'=1+1.png", "永")
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert (sheet["A2"].value, sheet["A2"].data_type, sheet["F2"].value) == ("=1+1.png", "s", "永")


def test_output_does_not_overwrite_input(hccr, scans):
    expected_content = (scans / "永/1.png").read_bytes()
    process = hccr("recognize", "scans", "-o", scans / "永/1.png")
    assert process.returncode == 2
    assert (scans / "永/1.png").read_bytes() == expected_content


@pytest.mark.parametrize(
    ("option", "value"), [("--model", "huge"), ("--charset", "big5"), ("--top", "0"), ("--format", "xlsx")]
)
def test_invalid_option_exits_with_2_and_names_cause(hccr, scans, option, value):
    process = hccr("recognize", "scans", option, value)
    assert (process.returncode, process.stdout) == (2, "")
    assert option in process.stderr or value in process.stderr
