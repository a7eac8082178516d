import json

import pytest
from PIL import Image


def test_json_output_has_documented_keys(hccr, scans):
    (scans / "书").rename(scans / "人")
    document = json.loads(hccr("evaluate", "scans", "--charset", "level1", "--json").stdout)
    assert list(document) == ["samples", "skipped", "top1", "top5", "top10", "writers", "confusions"]
    assert (document["samples"], document["skipped"], document["top1"]) == (6, 0, 4 / 6)
    assert document["confusions"] == [["人", "书", 2]]


@pytest.mark.parametrize(
    ("charset", "sample_count", "correct_count"), [("simplified", 15, 6), ("traditional", 17, 4), ("latin", 8, 0)]
)
def test_charset_skips_labels_outside_it(hccr, scans, charset, sample_count, correct_count):
    # A blank image is an error for every model, whether or not it has the label. 书 is only in "simplified",
    # 書 only in "traditional", A in all three, and 永, 和 and the full-width comma in all but "latin".
    for label, image_count in (("書", 4), ("A", 8), ("，", 1)):
        (scans / label).mkdir()
        for index in range(image_count):
            Image.new("L", (40, 40), 255).save(scans / label / f"{index}.png")
    process = hccr("evaluate", "scans", "--charset", charset, "--json")
    document = json.loads(process.stdout)
    assert (process.returncode, document["samples"], document["skipped"]) == (0, sample_count, 19 - sample_count)
    assert document["top1"] == correct_count / sample_count


def test_unreadable_file_exits_with_1_after_printing_accuracy(hccr, scans):
    (scans / "empty.gnt").touch()
    process = hccr("evaluate", "scans")
    assert process.returncode == 1
    assert "empty.gnt" in process.stderr
    assert process.stdout.startswith("6 samples")
    assert "top-1 100.00%" in process.stdout
