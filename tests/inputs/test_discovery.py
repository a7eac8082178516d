import sys
from pathlib import Path

import pytest

from hccr_desktop.inputs.discovery import discover_files


@pytest.mark.skipif(sys.platform == "win32", reason="symbolic links need a privilege on Windows")
def test_discovery_uses_natural_order_and_skips_link_cycles(tmp_path):
    (tmp_path / "a/b").mkdir(parents=True)
    for name in ("a/10.png", "a/2.png", "a/.hidden.png", "a/notes.txt", "a/b/1.png"):
        (tmp_path / name).touch()
    (tmp_path / "a/b/cycle").symlink_to(tmp_path / "a")
    (tmp_path / "link").symlink_to(tmp_path / "a/b")
    paths = [Path(file.source).relative_to(tmp_path).as_posix() for file in discover_files(tmp_path, {".png"})]
    assert paths == ["a/2.png", "a/10.png", "a/b/1.png", "link/1.png", "link/cycle/2.png", "link/cycle/10.png"]
