import contextlib
import struct
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hccr_desktop import ReadError
from hccr_desktop.datasets.casia import encode_pot_record, parse_gnt, parse_pot
from hccr_desktop.datasets.readers import read_samples
from hccr_desktop.datasets.samples import Trajectory
from hccr_desktop.evaluation.metrics import evaluate_recognizer
from hccr_desktop.text.charsets import load_charset
from tests.support.synthetic_samples import make_image

POT_RECORD = bytes.fromhex("1800 a1b00000 0100  01000200 03000400 ffff0000 ffffffff")
POINTS = st.tuples(st.integers(0, 9999), st.integers(0, 9999))


def encode_gnt_record(code, pixels):
    return struct.pack("<I2sHH", 10 + pixels.size, code, *pixels.shape[::-1]) + pixels.tobytes()


def read_samples_and_errors(*paths):
    errors = []
    return list(read_samples(paths, errors.append)), errors


def test_pot_labels_are_byte_swapped():
    (sample,) = parse_pot(POT_RECORD, "data/1001-c.pot")
    assert (sample.label, sample.writer) == ("啊", "1001")
    assert [stroke.tolist() for stroke in sample.ink.split_strokes()] == [[[1, 2], [3, 4]]]


def test_gnt_labels_are_not_byte_swapped_and_punctuation_is_full_width():
    pixels = np.arange(6, dtype=np.uint8).reshape(2, 3)
    content = encode_gnt_record(b"\xb0\xa1", pixels) + encode_gnt_record(b",\0", pixels)
    first, second = parse_gnt(content, "1001-f.gnt")
    assert (first.label, second.label, second.record, first.writer) == ("啊", "，", 2, "1001")
    assert first.load_image().tolist() == pixels.tolist()


def test_original_casia_file_is_read_and_recognized(casia_file, recognizer):
    samples, errors = read_samples_and_errors(casia_file)
    assert not errors
    assert len({sample.label for sample in samples} & load_charset("level1")) == 3749  # This writer lacks six.
    assert evaluate_recognizer(samples[::10], recognizer, errors.append).top1 > 0.9


@given(st.sampled_from(sorted(load_charset("gb2312"))), st.lists(st.lists(POINTS, min_size=1, max_size=9), min_size=1))
def test_pot_record_round_trips(label, strokes):
    trajectory = Trajectory.from_strokes(strokes)
    (sample,) = parse_pot(encode_pot_record(label, trajectory), "a.pot")
    assert sample.label == label
    assert sample.ink.points.tolist() == trajectory.points.tolist()
    assert list(map(len, sample.ink.split_strokes())) == list(map(len, strokes))


@pytest.mark.parametrize(
    ("parse", "record"),
    [(parse_pot, POT_RECORD), (parse_gnt, encode_gnt_record(b"A\0", make_image("一", 8)))],
    ids=["pot", "gnt"],
)
@given(data=st.data())
def test_corrupt_record_raises_read_error_or_yields_valid_samples(parse, record, data):
    content = bytearray(record * 2)
    content[data.draw(st.integers(0, len(record) - 1))] = data.draw(st.integers(0, 255))
    with contextlib.suppress(ReadError):
        assert all(sample.load_image().ndim == 2 for sample in parse(bytes(content), "a"))
    with pytest.raises(ReadError, match=f"truncated or damaged record at byte {len(record)}$"):
        list(parse(record + record[: data.draw(st.integers(1, len(record) - 1))], "a"))


def test_zip_and_directory_yield_same_labels(scans, tmp_path):
    (scans / "w.pot").write_bytes(POT_RECORD)
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        for path in scans.rglob("*"):
            archive.write(path, path.relative_to(scans))
    for path in (scans, tmp_path / "all.zip"):
        assert sorted(sample.label for sample in read_samples([path], pytest.fail)) == sorted("啊永永和和书书")


def test_unreadable_file_is_reported_and_others_are_read(scans):
    (scans / "empty.gnt").touch()
    samples, errors = read_samples_and_errors(scans)
    assert len(samples) == 6
    assert [str(error) for error in errors] == [f"{scans / 'empty.gnt'}: the file is empty"]
