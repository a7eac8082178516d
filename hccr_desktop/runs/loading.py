"""Loading recipes from TOML files, with overrides."""

import tomllib
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import tomli_w
from pydantic import BaseModel, ValidationError

from ..errors import HccrError, ReadError
from ..models.archive import read_manifest
from ..models.registry import find_model, list_installed_models
from ..resources import RESOURCE_DIRECTORY
from ..storage.migrations import JsonFormat
from .schema import Recipe

# A new version also needs its number in `Recipe.format`.
_FORMAT = JsonFormat("recipe")


def list_bundled_recipes() -> dict[str, Path]:
    return {path.stem: path for path in sorted((RESOURCE_DIRECTORY / "recipes").glob("*.toml"))}


def load_recipe(name_or_path: str | Path, overrides: Mapping[str, object] | None = None) -> Recipe:
    """`overrides` has dotted keys. Its paths are relative to the working directory, and the file's to the file."""
    path = _find_recipe(name_or_path, Path())
    table = _read_table(path)
    for key, value in (overrides or {}).items():
        *sections, leaf_key = key.split(".")
        target = table
        for section in sections:
            target = target.setdefault(section, {})
            if not isinstance(target, dict):
                raise HccrError(f"recipe {path.stem}: unknown key {key}")
        target[leaf_key] = value
    _resolve_paths(table, Path())
    try:
        return Recipe.model_validate(table)
    except ValidationError as error:
        raise HccrError(f"recipe {path.stem}: {_format_validation_error(error)}") from error


def serialize_recipe(recipe: Recipe) -> str:
    """Return TOML with every key, so that later changes to defaults do not affect a resumed run."""
    return tomli_w.dumps(_FORMAT.add_version(recipe.model_dump()))


def _find_recipe(name_or_path: str | Path, directory: Path) -> Path:
    path = list_bundled_recipes().get(str(name_or_path), directory / name_or_path)
    if not path.suffix and not path.is_file():
        raise HccrError(
            f"no recipe is named {str(name_or_path)!r}; the recipes are: {', '.join(list_bundled_recipes())}"
        )
    return path


def _read_table(path: Path, extending_paths: tuple[Path, ...] = ()) -> dict[str, Any]:
    """Return the file's keys over those of the recipe that its key `extends` names."""
    if path.resolve() in extending_paths:
        raise ReadError(path, "the recipe extends itself")
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise ReadError(path, error) from error
    table = _FORMAT.migrate_document(table, path)
    table.setdefault("name", path.stem)
    _resolve_paths(table, path.parent)
    if "extends" not in table:
        return table
    parent = _read_table(_find_recipe(str(table.pop("extends")), path.parent), (*extending_paths, path.resolve()))
    for key, value in table.items():
        parent[key] = parent[key] | value if isinstance(value, dict) and isinstance(parent.get(key), dict) else value
    return parent


def parse_override(text: str) -> tuple[str, object]:
    """Parse KEY=VALUE. A VALUE that is not valid TOML is taken as a string."""
    key, separator, value = (part.strip() for part in text.partition("="))
    if not (key and separator):
        raise HccrError(f"--set takes KEY=VALUE, got {text!r}")
    try:
        return key, tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        return key, value


def check_inputs(recipe: Recipe) -> None:
    """Raise HccrError if a data path or a model that `recipe` names is missing."""
    data = recipe.data
    if data.lacks_handwriting:
        raise HccrError(f"recipe {recipe.name} needs labelled data: give it with --data")
    for path in filter(None, (*data.paths, *data.validation_paths, data.cleaning)):
        if not Path(path).exists():
            raise ReadError(path, "No such file or directory")
    for model in filter(None, (recipe.start, recipe.distil.teacher)):
        read_manifest(find_model(model))


def _resolve_paths(table: dict[str, Any], directory: Path) -> None:
    """Make paths absolute, so that a run resumes from any directory. The schema rejects values of other types."""

    def resolve_value(value: object) -> object:
        if isinstance(value, list):
            return [resolve_value(item) for item in value]
        return str((directory / value.strip()).absolute()) if isinstance(value, str) and value.strip() else value

    data, distil = table.get("data"), table.get("distil")
    for section, key in ((data, "paths"), (data, "validation_paths"), (data, "cleaning")):
        if isinstance(section, dict) and key in section:
            section[key] = resolve_value(section[key])
    for section, key in ((table, "start"), (distil, "teacher")):
        if isinstance(section, dict) and key in section and str(section[key]).strip() not in list_installed_models():
            section[key] = resolve_value(section[key])


def _format_validation_error(error: ValidationError) -> str:
    detail = error.errors()[0]
    parts = [str(part) for part in detail["loc"]]
    if detail["type"] != "extra_forbidden":
        message = detail["msg"].removeprefix("Value error, ")
        return f"{'.'.join(parts)}: {message}" if parts else message
    keys = []
    for name, default in Recipe():
        keys += [name, *(f"{name}.{key}" for key, _ in default)] if isinstance(default, BaseModel) else [name]
    suggestions = get_close_matches(".".join(parts), keys, n=1)
    return f"unknown key {'.'.join(parts)}" + (f"; did you mean {suggestions[0]}?" if suggestions else "")
