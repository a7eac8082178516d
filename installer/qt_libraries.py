"""The system libraries that Qt needs on Linux, which pip cannot install."""

import ctypes
import os
import shlex
import shutil
import subprocess
import sys

# Maps a soname to its (Debian, Arch) package. dnf and zypper resolve a package from the soname.
LIBRARY_PACKAGES = {
    "libdbus-1.so.3": ("libdbus-1-3", "dbus"),
    "libEGL.so.1": ("libegl1", "libglvnd"),
    "libfontconfig.so.1": ("libfontconfig1", "fontconfig"),
    "libGL.so.1": ("libgl1", "libglvnd"),
    "libglib-2.0.so.0": ("libglib2.0-0", "glib2"),
    "libX11-xcb.so.1": ("libx11-xcb1", "libx11"),
    "libxcb-cursor.so.0": ("libxcb-cursor0", "xcb-util-cursor"),
    "libxcb-icccm.so.4": ("libxcb-icccm4", "xcb-util-wm"),
    "libxcb-keysyms.so.1": ("libxcb-keysyms1", "xcb-util-keysyms"),
    "libxcb-randr.so.0": ("libxcb-randr0", "libxcb"),
    "libxcb-shape.so.0": ("libxcb-shape0", "libxcb"),
    "libxcb-sync.so.1": ("libxcb-sync1", "libxcb"),
    "libxcb-xfixes.so.0": ("libxcb-xfixes0", "libxcb"),
    "libxkbcommon-x11.so.0": ("libxkbcommon-x11-0", "libxkbcommon-x11"),
}


def ensure_qt_libraries() -> None:
    """Install the missing libraries. Unless run as root, prompt for confirmation before using sudo."""
    if sys.platform != "linux":
        return
    missing_libraries = [library for library in LIBRARY_PACKAGES if not _can_load_library(library)]
    if not missing_libraries:
        return
    commands = build_install_commands(missing_libraries)
    if not commands:
        sys.exit(f"Qt requires these system libraries; install them and restart: {', '.join(missing_libraries)}")
    if os.geteuid() != 0:
        commands = [["sudo", *command] for command in commands]
        print("Qt requires system libraries. To install them:", *map(shlex.join, commands), sep="\n  ", file=sys.stderr)
        if not (sys.stdin.isatty() and input("Run these commands now? [y/N] ").strip().lower() in ("y", "yes")):
            sys.exit("Install the libraries, then restart.")
    # `apt-get update` fails if any repository is unreachable, so only the last command's exit status is checked.
    if [subprocess.call(command, stdout=sys.stderr) for command in commands][-1]:
        sys.exit("Installing the system libraries failed; see the output above.")


def build_install_commands(libraries: list[str]) -> list[list[str]]:
    """Return the commands that install `libraries`, or an empty list if no supported package manager is found."""
    packages = [LIBRARY_PACKAGES[library] for library in libraries]
    debian, arch = (sorted(set(names)) for names in zip(*packages, strict=True))
    if shutil.which("apt-get"):
        return [["apt-get", "update"], ["apt-get", "install", "-y", "--no-install-recommends", *debian]]
    if shutil.which("pacman"):
        return [["pacman", "-S", "--needed", "--noconfirm", *arch]]
    package_manager = next(filter(shutil.which, ("dnf", "zypper")), None)
    capabilities = [f"{library}()(64bit)" for library in libraries]
    return [[package_manager, "install", "-y", *capabilities]] if package_manager else []


def _can_load_library(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True
