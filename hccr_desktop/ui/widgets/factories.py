"""Factories for standard widgets and layouts. A `role` selects a rule of the style sheet in `theme`."""

from collections.abc import Callable, Mapping
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFormLayout,
    QHBoxLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QPushButton,
    QTabBar,
    QVBoxLayout,
    QWidget,
)

STRETCH = None


def make_label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    """The label is plain text, so that a file name is never interpreted as markup."""
    label = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    label.setProperty("role", role)
    return label


def make_button(
    text: str, on_click: Callable[[], object] | None = None, role: str = "", tooltip: str = ""
) -> QPushButton:
    button = QPushButton(text)
    button.setToolTip(tooltip)
    button.setProperty("role", role)
    # A click does not take the focus, so the digit shortcuts for candidates stay active.
    button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    if on_click:
        button.clicked.connect(lambda: on_click())
    return button


def make_combo_box(name: str, options: Mapping[Any, str]) -> QComboBox:
    """`options` maps each item's data to its text."""
    box = QComboBox()
    box.setToolTip(name)
    box.setAccessibleName(name)
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
    box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    set_options(box, options)
    return box


def set_options(box: QComboBox, options: Mapping[Any, str], selected: object = None) -> None:
    """Replace the items. If `selected` is None, the current selection is preserved where possible."""
    if selected is None:
        selected = box.currentData()
    box.clear()
    for value, text in options.items():
        box.addItem(text, value)
    box.setCurrentIndex(max(box.findData(selected), 0))


def make_line_edit(placeholder: str, role: str = "") -> QLineEdit:
    line_edit = QLineEdit(placeholderText=placeholder)
    line_edit.setAccessibleName(placeholder)
    line_edit.setProperty("role", role)
    return line_edit


def make_tab_bar(*titles: str, role: str = "") -> QTabBar:
    tab_bar = QTabBar(drawBase=False, expanding=False, usesScrollButtons=False)
    tab_bar.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    tab_bar.setProperty("role", role)
    for title in titles:
        tab_bar.addTab(title)
    return tab_bar


def add_shortcut(scope: QWidget, keys: str | QKeySequence.StandardKey, callback: Callable[[], object]) -> None:
    """The shortcut is active while the focus is within `scope`. A focused text field overrides it for editing keys."""
    shortcut = QShortcut(scope)
    shortcut.setContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
    shortcut.setKeys([QKeySequence(keys)] if isinstance(keys, str) else QKeySequence.keyBindings(keys))
    shortcut.activated.connect(lambda: callback())


def make_row(*items: QWidget | QLayout | None) -> QBoxLayout:
    return _populate_layout(QHBoxLayout(), items)


def make_column(*items: QWidget | QLayout | None) -> QBoxLayout:
    return _populate_layout(QVBoxLayout(), items)


def make_form(*rows: tuple[str, QWidget]) -> QFormLayout:
    form = QFormLayout()
    form.setContentsMargins(0, 0, 0, 0)
    form.setVerticalSpacing(8)
    form.setHorizontalSpacing(14)
    for name, widget in rows:
        form.addRow(name, widget)
    return form


def make_panel(layout: QLayout) -> QWidget:
    """Wrap `layout` in a widget, which can be hidden or sized as a unit."""
    panel = QWidget()
    panel.setLayout(layout)
    return panel


def _populate_layout(layout: QBoxLayout, items: tuple[QWidget | QLayout | None, ...]) -> QBoxLayout:
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(8)
    for item in items:
        if item is STRETCH:
            layout.addStretch(1)
        elif isinstance(item, QWidget):
            layout.addWidget(item)
        elif isinstance(item, QLayout):
            layout.addLayout(item)
    return layout
