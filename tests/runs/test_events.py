import errno
import json

import pytest

from hccr_desktop import HccrError, ReadError
from hccr_desktop.runs.events import EVENT_FORMAT, EventReader, get_error_code, is_user_error, serialize_event


def write_events(path, *events):
    path.write_text("".join(json.dumps(event) + "\n" for event in events))


def test_reader_waits_for_a_complete_line_and_skips_malformed_ones(tmp_path):
    path, line = tmp_path / "events.jsonl", serialize_event({"event": "stage", "stage": "train"})
    reader = EventReader(path)
    path.write_text(prefix := '{"event": "ste\n[]\n{}\n' + line[:10])
    assert reader.read_new_events() == []
    path.write_text(prefix + line[10:])
    assert reader.read_new_events() == [json.loads(line)]
    assert reader.read_new_events() == []


def test_version_1_errors_get_a_code(tmp_path):
    errors = [{"event": "error", "foreseen": True}, {"event": "error", "foreseen": False}]
    # A newer trainer that resumes the run can fail before it writes a start event.
    write_events(path := tmp_path / "events.jsonl", *errors, {"event": "error", "code": "disk_full"})
    codes = ["invalid_settings", "internal", "disk_full"]
    assert EventReader(path).read_new_events() == [{"event": "error", "code": code} for code in codes]


def test_events_of_a_newer_version_are_skipped(tmp_path):
    newer, current = ({"event": "start", "format": EVENT_FORMAT.version + offset} for offset in (1, 0))
    write_events(path := tmp_path / "events.jsonl", newer, {"event": "step"}, current, {"event": "stopped"})
    assert EventReader(path).read_new_events() == [current, {"event": "stopped"}]


@pytest.mark.parametrize(
    ("error", "code"),
    [
        (ReadError("a.pot", "truncated"), "unreadable_input"),
        (HccrError("invalid"), "invalid_settings"),
        (OSError(errno.ENOSPC, "full"), "disk_full"),
        (PermissionError(), "io_error"),
        (MemoryError(), "out_of_memory"),
        (KeyError(), "internal"),
    ],
)
def test_error_codes(error, code):
    assert get_error_code(error) == code
    assert is_user_error(code) == isinstance(error, HccrError)
