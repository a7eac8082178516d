"""Builds the PyInstaller bundle for this platform, which needs no installed Python, and archives it in dist/."""

import lzma
import platform
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

from environment import PROJECT_DIRECTORY, VENV_DIRECTORY, VENV_PYTHON, find_python
from qt_libraries import ensure_qt_libraries

_BUNDLE_FILES_DIRECTORY = Path(__file__).with_name("bundle")
_STAGING_DIRECTORY = PROJECT_DIRECTORY / "build" / "bundle"
_DIST_DIRECTORY = PROJECT_DIRECTORY / "dist"
# The bundle has neither torch nor pip. It includes these sources, from which start.py installs a copy that can train.
_SOURCE_PATHS = (
    "hccr_desktop",
    "trainer",
    "resources",
    "installer",
    ".python-version",
    "pyproject.toml",
    "README.md",
    "LICENSE",
)
_RENDER_ICON_SCRIPT = """
import sys
from PySide6.QtGui import QImageReader
from PySide6.QtCore import QSize
reader = QImageReader(sys.argv[1])
reader.setScaledSize(QSize(256, 256))
sys.exit(not reader.read().save(sys.argv[2]))
"""


def build_bundle() -> Path:
    """Return the archive's path. A fresh virtual environment limits the bundle to the app's own dependencies."""
    shutil.rmtree(_STAGING_DIRECTORY, ignore_errors=True)
    # pip writes build files into the copy that it installs, so the bundled copy is a separate one.
    for name in ("source", "installed"):
        _copy_source(_STAGING_DIRECTORY / name)
    _run_command(*find_python(), "-m", "venv", _STAGING_DIRECTORY / "python")
    python = _STAGING_DIRECTORY / "python" / Path(VENV_PYTHON).relative_to(VENV_DIRECTORY)
    _run_command(python, "-m", "pip", "install", "--no-compile", _STAGING_DIRECTORY / "installed", "pyinstaller>=6.22")
    # PyInstaller bundles Qt's system libraries only if they are installed on the build machine.
    ensure_qt_libraries()
    svg_path = PROJECT_DIRECTORY / "resources" / "icons" / "app.svg"
    _run_command(python, "-c", _RENDER_ICON_SCRIPT, svg_path, _STAGING_DIRECTORY / "icon.png")
    path_options = ("--workpath", _STAGING_DIRECTORY, "--distpath", _DIST_DIRECTORY)
    _run_command(python, "-m", "PyInstaller", "--noconfirm", *path_options, _BUNDLE_FILES_DIRECTORY / "hccr.spec")
    archive_name = f"hccr-desktop-{platform.system()}-{platform.machine()}".lower()
    return _create_archive(_DIST_DIRECTORY / "hccr-desktop", archive_name)


def _copy_source(target: Path) -> None:
    target.mkdir(parents=True)
    for name in _SOURCE_PATHS:
        if (PROJECT_DIRECTORY / name).is_dir():
            # hccr_desktop/ has symbolic links to trainer/ and resources/, which would be copied twice.
            ignore = shutil.ignore_patterns("__pycache__", "trainer", "resources")
            shutil.copytree(PROJECT_DIRECTORY / name, target / name, ignore=ignore)
        else:
            shutil.copy(PROJECT_DIRECTORY / name, target)


def _create_archive(directory: Path, name: str) -> Path:
    if sys.platform == "darwin":  # ditto preserves the symbolic links and code signatures in an .app.
        archive_path = _DIST_DIRECTORY / f"{name}.zip"
        _run_command("ditto", "-c", "-k", "--keepParent", _DIST_DIRECTORY / "HCCR Desktop.app", archive_path)
        return archive_path
    shutil.copy(PROJECT_DIRECTORY / "LICENSE", directory)
    if sys.platform == "win32":
        return Path(shutil.make_archive(str(_DIST_DIRECTORY / name), "zip", _DIST_DIRECTORY, directory.name))
    for path in (_STAGING_DIRECTORY / "icon.png", _BUNDLE_FILES_DIRECTORY / "add-to-menu.sh"):
        shutil.copy(path, directory)
    # A Python built from source has debug symbols. The wheels' libraries are excluded, because strip corrupts them.
    _run_command(
        "strip", *directory.glob("_internal/libpython*"), *directory.glob("_internal/python*/lib-dynload/*.so")
    )
    filters = [{"id": lzma.FILTER_X86}, {"id": lzma.FILTER_LZMA2, "preset": 6, "dict_size": 2**26}]
    archive_path = _DIST_DIRECTORY / f"{name}.tar.xz"
    with lzma.open(archive_path, "wb", filters=filters) as xz_file, tarfile.open(None, "w", xz_file) as tar:
        tar.add(directory, directory.name)
    return archive_path


def _run_command(*command: str | Path) -> None:
    subprocess.run(command, check=True, cwd=_STAGING_DIRECTORY, stdout=sys.stderr)


if __name__ == "__main__":
    print(build_bundle())
