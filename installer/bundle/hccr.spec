# The PyInstaller spec. build.py runs it, after writing icon.png and source/ to the parent directory of `workpath`.
import re
import sys
from pathlib import Path

from PyInstaller.depend.bindepend import get_imports
from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata

staging_directory = Path(workpath).parent
icon = str(staging_directory / "icon.png") if sys.platform != "linux" else None
analysis = Analysis(
    ["entry.py"],
    datas=[
        *collect_data_files("hccr_desktop"),
        *copy_metadata("hccr-desktop", recursive=True),  # Includes each dependency's license.
        (staging_directory / "source", "source"),
    ],
    # Modules that run as child processes, through `-m`, are not reachable from entry.py's imports.
    hiddenimports=collect_submodules("hccr_desktop", filter=lambda name: not name.startswith("hccr_desktop.trainer")),
    excludes=["tkinter", "setuptools", "PySide6.QtNetwork", "PySide6.QtTest", "PIL._avif", "pydoc_data", "readline"],  # readline is GPL.
)
# Qt's plugins for GTK, PDF, networking and embedded displays depend on libraries that the app does not use.
unused_pattern = re.compile(r"qgtk3|qpdf|qvnc|eglfs|EglF[sS]|linuxfb|minimalegl|vkkhr|plugins.generic|egldevice|Qt6Network|Qt6Pdf|opengl32sw")
binaries = [entry for entry in analysis.binaries if not unused_pattern.search(entry[0])]
datas = [entry for entry in analysis.datas if not unused_pattern.search(entry[0])]
if sys.platform == "linux":
    # Top-level entries are system libraries. Each is retained only if a retained binary in a subdirectory links to it.
    required_names = {Path(name).name for name, _, _ in binaries if "/" in name or "python" in name}
    for name, path, _ in binaries:
        required_names |= {library for library, _ in get_imports(path)} if "/" in name else set()
    binaries = [entry for entry in binaries if Path(entry[0]).name in required_names]

modules = PYZ(analysis.pure)
executables = [EXE(modules, analysis.scripts, exclude_binaries=True, name="hccr", icon=icon)]
if sys.platform != "linux":
    # On Windows and macOS an executable is either a console or a GUI program, so the window has a separate one.
    window = EXE(modules, analysis.scripts, exclude_binaries=True, name="HCCR Desktop", icon=icon, console=False)
    executables.insert(0, window)
collection = COLLECT(*executables, binaries, datas, name="hccr-desktop")
if sys.platform == "darwin":
    BUNDLE(collection, "HCCR Desktop.app", icon=icon, info_plist={"LSBackgroundOnly": False})
