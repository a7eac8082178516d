"""An editor widget for each recipe key, generated from the schema."""

import re
from collections.abc import Iterator
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo
from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QWidget

from ...runs.schema import Recipe
from ..widgets.factories import make_combo_box

# Keys with a dedicated control in the Train tab, and keys that keep the recipe's value (format, data.sources).
_EXCLUDED_KEYS = {
    "format",
    "data.sources",
    "device",
    "start",
    "stages",
    "data.paths",
    "data.validation_paths",
    "data.cleaning",
}


class RecipeForm(QObject):
    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._fields = {key: field for key, field in _iter_fields(Recipe) if key not in _EXCLUDED_KEYS}
        self.editors = {key: self._make_editor(key, field) for key, field in self._fields.items()}

    def set_recipe(self, recipe: Recipe) -> None:
        self.blockSignals(True)
        for key, editor in self.editors.items():
            value: Any = recipe
            for name in key.split("."):
                value = getattr(value, name)
            if isinstance(editor, QCheckBox):
                editor.setChecked(value)
            elif isinstance(editor, QComboBox):
                editor.setCurrentText(str(value))
            elif isinstance(editor, QLineEdit):
                editor.setText(" ".join(map(str, value)) if isinstance(value, list) else str(value))
                editor.setCursorPosition(0)
        self.blockSignals(False)

    def get_values(self) -> dict[str, object]:
        """Return the values by dotted key. Numbers are returned as text, which the schema parses and validates."""
        values: dict[str, object] = {}
        for key, editor in self.editors.items():
            if isinstance(editor, QCheckBox):
                values[key] = editor.isChecked()
            elif isinstance(editor, QComboBox):
                values[key] = editor.currentData()
            elif isinstance(editor, QLineEdit):
                # Only whitespace separates items, so "0,5" fails validation instead of becoming [0, 5].
                is_list = get_origin(self._fields[key].annotation) is list
                values[key] = (
                    list(filter(None, re.split(r",?\s+", editor.text()))) if is_list else editor.text().strip()
                )
        return values

    def _make_editor(self, key: str, field: FieldInfo) -> QWidget:
        editor: QCheckBox | QComboBox | QLineEdit
        if field.annotation is bool:
            editor = QCheckBox()
            editor.toggled.connect(self.changed)
        elif get_origin(field.annotation) is Literal:
            editor = make_combo_box(key, {value: str(value) for value in get_args(field.annotation)})
            editor.currentIndexChanged.connect(self.changed)
        else:
            editor = QLineEdit()
            editor.textChanged.connect(self.changed)
        editor.setToolTip(f"{key}: {field.description}" if field.description else key)
        editor.setAccessibleName(key)
        return editor


def _iter_fields(model: type[BaseModel], prefix: str = "") -> Iterator[tuple[str, FieldInfo]]:
    for name, field in model.model_fields.items():
        if isinstance(field.default, BaseModel):
            yield from _iter_fields(type(field.default), f"{name}.")
        elif get_origin(field.annotation) is not dict:
            yield prefix + name, field
