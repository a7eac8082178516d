"""The settings file, shared by the API, the command line and the window."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import ReadError
from .atomic import write_atomically
from .migrations import JsonFormat, JsonObject
from .paths import get_data_directory, lock_data_directory

SETTINGS_FORMAT = JsonFormat("settings file")
# The stored JSON key of each Settings field. A field can be renamed; changing a key needs a migration.
_JSON_KEYS = {
    "model": "model",
    "previous_model": "previous_model",
    "charset": "charset",
    "language": "language",
    "theme": "theme",
    "guide": "guide",
    "accept_after_ms": "accept_after_ms",
}


@dataclass(frozen=True)
class Settings:
    model: str = "base"
    previous_model: str = ""
    charset: str = "all"
    language: str = "system"
    theme: str = "system"
    guide: bool = True
    accept_after_ms: int = 0


def get_settings_path() -> Path:
    return get_data_directory() / "settings.json"


def load_settings() -> Settings:
    """Return the stored settings, with defaults for missing keys. Unknown keys are ignored."""
    document, defaults = _read_document(), Settings()
    values: dict[str, Any] = {}
    for field_name, key in _JSON_KEYS.items():
        default = getattr(defaults, field_name)
        value = document.get(key, default)
        if type(value) is not type(default):
            message = f"{key} must have the same type as {json.dumps(default)}, got {json.dumps(value)}"
            raise ReadError(get_settings_path(), message)
        values[field_name] = value.strip() if isinstance(value, str) else value
    return Settings(**values)


def update_settings(**changes: str | int | bool) -> None:
    """Set the given fields. The file is reread under a lock, which preserves unknown keys and concurrent updates."""
    changed_keys = {_JSON_KEYS[field_name]: value for field_name, value in changes.items()}
    with lock_data_directory(), write_atomically(get_settings_path()) as temporary_path:
        document = SETTINGS_FORMAT.add_version(_read_document() | changed_keys)
        temporary_path.write_text(json.dumps(document, ensure_ascii=False, indent=2) + "\n", encoding="utf-8")


def _read_document() -> JsonObject:
    path = get_settings_path()
    try:
        return SETTINGS_FORMAT.migrate_document(json.loads(path.read_bytes()), path)
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as error:
        raise ReadError(path, error) from error
