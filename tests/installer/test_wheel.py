"""Builds the wheel and runs it outside the checkout. Nothing is downloaded: dependencies come from this environment."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest
from environment import PROJECT_DIRECTORY
from PIL import Image

from tests.support.synthetic_samples import make_image

LINKED_DIRECTORIES = ("trainer", "resources")
PIP_OPTIONS = ("--no-deps", "--no-index", "--no-cache-dir", "--disable-pip-version-check")


def run_command(*command, cwd):
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    process = subprocess.run(command, capture_output=True, encoding="utf-8", cwd=cwd, env=variables)
    assert process.returncode == 0, process.stdout + process.stderr
    return process.stdout


def build_wheel(directory, has_symlinks):
    """Build from a copy of the source, because setuptools writes build/ and reuses stale files in it."""
    source = directory / "source"
    ignore = shutil.ignore_patterns("__pycache__", *LINKED_DIRECTORIES)
    for name in ("hccr_desktop", *LINKED_DIRECTORIES):
        shutil.copytree(PROJECT_DIRECTORY / name, source / name, ignore=ignore)
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(PROJECT_DIRECTORY / name, source)
    for name in LINKED_DIRECTORIES:
        if has_symlinks:
            (source / "hccr_desktop" / name).symlink_to(f"../{name}")
        else:
            (source / "hccr_desktop" / name).write_text(f"../{name}")
    run_command(sys.executable, "-m", "pip", "wheel", *PIP_OPTIONS, "--no-build-isolation", source, cwd=directory)
    (wheel_path,) = directory.glob("*.whl")
    return wheel_path


def list_package_files(wheel_path):
    with zipfile.ZipFile(wheel_path) as archive:
        return {name for name in archive.namelist() if name.startswith("hccr_desktop/")}


@pytest.fixture(scope="module")
def wheel_path(tmp_path_factory):
    """Built as in a zip download, or a Git checkout on Windows, where each symbolic link is a text file."""
    return build_wheel(tmp_path_factory.mktemp("wheel"), has_symlinks=False)


@pytest.fixture(scope="module")
def scripts_directory(tmp_path_factory, wheel_path):
    """The executables of a new virtual environment that has the wheel installed."""
    directory = tmp_path_factory.mktemp("venv")
    venv.create(directory, symlinks=sys.platform != "win32")
    paths = sysconfig.get_paths("venv", {"base": directory, "platbase": directory})
    run_command(sys.executable, "-m", "pip", "--python", directory, "install", *PIP_OPTIONS, wheel_path, cwd=directory)
    # Python does not process the .pth files of a directory added this way, so the editable install stays inactive.
    Path(paths["purelib"], "dependencies.pth").write_text(sysconfig.get_path("purelib"), encoding="utf-8")
    return Path(paths["scripts"])


def test_wheel_contains_every_module_and_resource(wheel_path):
    expected = set()
    for name, pattern in (("hccr_desktop", "*.py"), ("trainer", "*.py"), ("resources", "*")):
        prefix = "hccr_desktop/" if name in LINKED_DIRECTORIES else ""
        expected |= {
            prefix + path.relative_to(PROJECT_DIRECTORY).as_posix()
            for path in (PROJECT_DIRECTORY / name).rglob(pattern)
            if path.is_file() and "__pycache__" not in path.parts and not path.name.startswith(".")
        }
    assert list_package_files(wheel_path) == expected | {"hccr_desktop/py.typed"}


@pytest.mark.skipif(sys.platform == "win32", reason="creating symbolic links requires a privilege on Windows")
def test_symbolic_links_do_not_change_wheel_contents(tmp_path, wheel_path):
    assert list_package_files(build_wheel(tmp_path, has_symlinks=True)) == list_package_files(wheel_path)


def test_installed_command_recognizes_an_image(tmp_path, scripts_directory):
    Image.fromarray(make_image("永")).save(tmp_path / "character.png")
    output = run_command(scripts_directory / "hccr", "recognize", "character.png", "--format", "jsonl", cwd=tmp_path)
    assert json.loads(output)["candidates"][0]["char"] == "永"


def test_installed_command_lists_every_recipe(tmp_path, scripts_directory):
    expected = {path.stem for path in (PROJECT_DIRECTORY / "resources" / "recipes").glob("*.toml")}
    output = run_command(scripts_directory / "hccr", "train", "--list", cwd=tmp_path)
    assert expected
    assert expected <= set(output.split())


def test_trainer_is_imported_from_the_installed_copy(tmp_path, scripts_directory):
    script = "import hccr_desktop.trainer.pipeline as module; print(module.__file__)"
    module_path = Path(run_command(scripts_directory / "python", "-c", script, cwd=tmp_path).strip())
    assert module_path.resolve().is_relative_to(scripts_directory.parent.resolve())
