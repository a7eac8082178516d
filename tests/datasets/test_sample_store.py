import sqlite3
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest

from hccr_desktop import ReadError
from hccr_desktop.datasets import sample_store
from hccr_desktop.datasets.readers import read_samples
from hccr_desktop.datasets.sample_edits import SampleEdit
from hccr_desktop.datasets.sample_format import SAMPLE_STORE_FORMAT
from hccr_desktop.datasets.sample_store import STORE_SOURCE, add_samples, get_store_path, read_stored_samples
from hccr_desktop.imaging.geometry import Box
from tests.support.synthetic_samples import make_image, make_strokes


def test_adding_identical_ink_updates_label_without_duplicate(recognizer):
    strokes = [(1000 * stroke).tolist() for stroke in make_strokes("永")]
    add_samples([("水", strokes), ("和", make_image("和"))])
    add_samples([("永", strokes)])
    samples = list(read_samples([get_store_path()], pytest.fail))
    assert [sample.label for sample in samples] == ["永", "和"]
    assert [recognizer.recognize(sample.load_image())[0].char for sample in samples] == ["永", "和"]


def test_export_applies_edits_and_import_adds_only_new_ink(tmp_path):
    add_samples([(char, make_image(char)) for char in "永和书"])
    edits = {
        (STORE_SOURCE, 1): SampleEdit(dropped=True),
        (STORE_SOURCE, 2): SampleEdit(label="禾", box=Box(1, 2, 41, 92)),
    }
    sample_store.save_edits(edits)
    assert sample_store.load_edits(get_store_path()) == edits
    sample_store.export_samples(tmp_path / "export.sqlite")
    cropped, unedited = read_stored_samples(tmp_path / "export.sqlite", apply_edits=False)
    assert (cropped.label, unedited.label) == ("禾", "书")
    assert cropped.load_image().tolist() == make_image("和")[2:92, 1:41].tolist()
    assert sample_store.import_samples(tmp_path / "export.sqlite") == 1


def test_committed_samples_survive_killing_two_concurrent_writers():
    program = """
import itertools, sys
from hccr_desktop.datasets.sample_store import add_samples
for index in itertools.count():
    add_samples([("永", [[(0, int(sys.argv[1])), (index, 9)]])], f"{sys.argv[1]}-{index}")
    print(f"{sys.argv[1]}-{index}", flush=True)
"""
    commands = ([sys.executable, "-c", program, process_id] for process_id in "12")
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for command in commands]
    committed_writers = {process.stdout.readline().strip() for _ in range(20) for process in processes}
    for process in processes:
        process.kill()
        committed_writers |= set(process.communicate()[0].split())
    assert len(committed_writers) >= 40
    assert committed_writers <= {sample.writer for sample in read_stored_samples(get_store_path())}


def test_invalid_database_raises_read_error_with_file_name(tmp_path):
    (tmp_path / "invalid.sqlite").write_bytes(np.arange(999).tobytes())
    with pytest.raises(ReadError, match=r"invalid\.sqlite"):
        list(read_stored_samples(tmp_path / "invalid.sqlite"))


def test_newer_format_is_rejected():
    add_samples([("永", make_image("永"))])
    with closing(sqlite3.connect(get_store_path())) as database:
        database.execute(f"PRAGMA user_version = {SAMPLE_STORE_FORMAT.version + 1}")
    with pytest.raises(ReadError, match="newer version"):
        add_samples([("和", make_image("和"))])
