import os

import pytest

from hccr_desktop.storage.atomic import write_atomically


def test_failed_write_preserves_existing_file(tmp_path):
    (path := tmp_path / "out.txt").write_text("old")
    with pytest.raises(OSError, match=r"out\.txt"), write_atomically(path) as temporary_path:
        temporary_path.write_text("half")
        raise OSError(28, os.strerror(28))
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("out.txt", "old")]
