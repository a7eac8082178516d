"""Lookup, installation and removal of bundled and user models."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from ..errors import HccrError, ReadError
from ..resources import RESOURCE_DIRECTORY
from ..storage.atomic import write_atomically
from ..storage.paths import get_data_directory, lock_data_directory
from ..storage.settings import Settings, load_settings, update_settings
from .archive import MODEL_SUFFIX
from .session import OnnxModel

BUNDLED_MODEL_DIRECTORY = RESOURCE_DIRECTORY / "models"


def list_installed_models() -> dict[str, Path]:
    """Return each model's path by name. A user model shadows a bundled model of the same name."""
    return {
        path.stem: path
        for directory in (BUNDLED_MODEL_DIRECTORY, _get_user_model_directory())
        for path in sorted(directory.glob(f"*{MODEL_SUFFIX}"))
    }


def find_model(model: str | os.PathLike[str] | None = None) -> Path:
    """Return the path of `model`: a name, a path, or None for the active model."""
    requested = load_settings().model if model is None else model
    if isinstance(requested, str) and (requested in list_installed_models() or not _is_path_like(requested)):
        return _get_model_path(requested)
    return Path(requested)


def activate_model(name: str) -> None:
    OnnxModel(_get_model_path(name))
    if name != (active_name := load_settings().model):
        update_settings(model=name, previous_model=active_name)


def add_model(path: Path) -> str:
    """Copy `path` to the user model directory under an unused name, and return that name. Do not activate it."""
    _verify_in_subprocess(path)
    with lock_data_directory():
        used_names = {name.casefold() for name in list_installed_models()}
        names = (path.stem if suffix == 1 else f"{path.stem}-{suffix}" for suffix in range(1, len(used_names) + 2))
        name = next(name for name in names if name.casefold() not in used_names)
        _get_user_model_directory().mkdir(exist_ok=True)
        with write_atomically(_get_user_model_directory() / f"{name}{MODEL_SUFFIX}") as temporary:
            shutil.copyfile(path, temporary)
    return name


def remove_model(name: str) -> None:
    path = _get_model_path(name)
    if path.parent == BUNDLED_MODEL_DIRECTORY:
        raise HccrError(f"{name} ships with the app and cannot be removed")
    if load_settings().model == name:
        update_settings(model=Settings().model)
    path.unlink()


def _verify_in_subprocess(path: Path) -> None:
    command = [sys.executable, "-P", "-m", "hccr_desktop.models.verify", os.fspath(path)]
    process = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
    if process.returncode:
        raise ReadError(path, process.stdout.decode(errors="replace") or "the model's network crashes onnxruntime")


def _get_model_path(name: str) -> Path:
    models = list_installed_models()
    if name not in models:
        raise HccrError(f"no model is named {name!r}; the models are: {', '.join(models)}")
    return models[name]


def _is_path_like(text: str) -> bool:
    path = Path(text)
    return bool(path.suffix) or len(path.parts) > 1 or path.is_file()


def _get_user_model_directory() -> Path:
    return get_data_directory() / "models"
