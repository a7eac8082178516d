"""The project's virtual environment, .venv. This module runs before installation, on any version of Python."""

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

PROJECT_DIRECTORY = Path(__file__).resolve().parent.parent
VENV_DIRECTORY = PROJECT_DIRECTORY / ".venv"
VENV_PYTHON = str(VENV_DIRECTORY / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python"))
PYTHON_VERSION = (PROJECT_DIRECTORY / ".python-version").read_text().strip()


def find_python() -> list[str]:
    """Return the command that starts `PYTHON_VERSION`. A newer version may have no onnxruntime wheel."""
    if sys.version.startswith(f"{PYTHON_VERSION}."):
        return [sys.executable]
    command = ["py", f"-{PYTHON_VERSION}"] if sys.platform == "win32" else [f"python{PYTHON_VERSION}"]
    if not shutil.which(command[0]):
        sys.exit(
            f"HCCR Desktop requires Python {PYTHON_VERSION}, got {sys.version.split()[0]}. Install {PYTHON_VERSION}."
        )
    return command


def prepare_environment(extras: list[str]) -> None:
    """Create .venv and install the app and `extras`. Stamp files skip completed steps, without network access."""
    creation_stamp = VENV_DIRECTORY / f"made-{PYTHON_VERSION}"
    if not (Path(VENV_PYTHON).exists() and creation_stamp.exists()):
        hint = f"On Debian or Ubuntu, install the package python{PYTHON_VERSION}-venv."
        command = (*find_python(), "-m", "venv", "--clear", str(VENV_DIRECTORY))
        _run_step("Creating a virtual environment in .venv", *command, hint=hint)
        creation_stamp.touch()
    # The digest changes, and forces a reinstallation, if pyproject.toml is edited or the checkout is moved.
    pyproject = (PROJECT_DIRECTORY / "pyproject.toml").read_bytes()
    expected_digest = hashlib.sha256(pyproject + os.fsencode(PROJECT_DIRECTORY)).hexdigest()
    for component in ("app", *extras):
        stamp = VENV_DIRECTORY / f"installed-{component}"
        if stamp.exists() and stamp.read_text() == expected_digest:
            continue
        if component == "app":
            pip = ("-m", "pip", "install", "--disable-pip-version-check")
            _run_step("Installing the app (first run only)", VENV_PYTHON, *pip, "--editable", str(PROJECT_DIRECTORY))
        else:
            _run_step(f"Installing the extra {component!r}", VENV_PYTHON, "-P", "-m", "hccr_desktop.extras", component)
        stamp.write_text(expected_digest)


def execute_module(module: str, *arguments: str) -> None:
    """Run `module` in .venv, and exit with its exit status."""
    command = [VENV_PYTHON, "-P", "-m", module, *arguments]
    if sys.platform == "win32":  # On Windows, os.execv returns control to the shell before the new process exits.
        sys.exit(subprocess.call(command))
    os.execv(VENV_PYTHON, command)


def _run_step(description: str, *command: str, hint: str = "") -> None:
    print(f"{description}...", file=sys.stderr)
    # stdout is reserved for hccr's results.
    if subprocess.call(command, stdout=sys.stderr):
        sys.exit(f"Setup failed; see the output above. {hint}".rstrip())
