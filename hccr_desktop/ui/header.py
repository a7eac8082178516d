"""The window's header: page tabs, model and character set selectors, and the settings menu."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtGui import QAction, QActionGroup
from PySide6.QtWidgets import QMenu, QWidget

from ..models.registry import list_installed_models
from .state import AppState, SettingsChange
from .widgets.factories import STRETCH, make_button, make_combo_box, make_row, make_tab_bar, set_options


class Header(QWidget):
    change_requested = Signal(object)  # A SettingsChange.
    about_requested = Signal()

    def __init__(self, state: AppState) -> None:
        super().__init__()
        settings, request_change = state.settings, self.change_requested.emit
        self.tabs = make_tab_bar(self.tr("Write"), self.tr("Batch"), self.tr("Admin"))
        charset_names = {
            "all": self.tr("All characters"),
            "simplified": self.tr("Simplified"),
            "traditional": self.tr("Traditional"),
            "gb2312": self.tr("GB2312 hanzi"),
            "level1": self.tr("Common hanzi"),
            "latin": self.tr("Letters and digits"),
        }
        self.model_box = make_combo_box(self.tr("Model"), {})
        self.charset_box = make_combo_box(self.tr("Character set"), charset_names)
        self.model_box.activated.connect(lambda: request_change(SettingsChange(model=self.model_box.currentData())))
        self.charset_box.activated.connect(
            lambda: request_change(SettingsChange(charset=self.charset_box.currentData()))
        )

        menu = QMenu(self)
        self.guide_action = menu.addAction(self.tr("米字格 guide"))
        self.guide_action.setCheckable(True)
        self.guide_action.setChecked(settings.guide)
        self.guide_action.toggled.connect(lambda visible: request_change(SettingsChange(guide=visible)))
        delay_names = {delay_ms: self.tr("After {0:g} s").format(delay_ms / 1000) for delay_ms in (600, 1000, 2000)}
        self.auto_accept_actions = self._add_exclusive_actions(
            menu.addMenu(self.tr("Accept the first candidate")),
            {0: self.tr("Never")} | delay_names,
            settings.accept_after_ms,
            lambda delay_ms: SettingsChange(accept_after_ms=delay_ms),
        )
        self.theme_actions = self._add_exclusive_actions(
            menu.addMenu(self.tr("Theme")),
            {"system": self.tr("As the system"), "light": self.tr("Light"), "dark": self.tr("Dark")},
            settings.theme,
            lambda theme: SettingsChange(theme=theme),
        )
        self.language_actions = self._add_exclusive_actions(
            menu.addMenu(self.tr("Language")),
            {"system": self.tr("As the system"), "en": "English", "zh": "简体中文"},
            settings.language,
            lambda language: SettingsChange(language=language),
        )
        menu.addSeparator()
        self.about_action = menu.addAction(self.tr("About, and the model's terms"), self.about_requested.emit)
        menu_button = make_button(self.tr("Settings"), role="menu")
        menu_button.setMenu(menu)
        self.setLayout(make_row(self.tabs, STRETCH, self.model_box, self.charset_box, menu_button))
        self.set_state(state)

    def set_state(self, state: AppState) -> None:
        """Also reloads the list of models."""
        model_names = {name: self.tr("Model: {0}").format(name) for name in list_installed_models()}
        set_options(self.model_box, model_names, state.settings.model)
        self.charset_box.setCurrentIndex(self.charset_box.findData(state.settings.charset))

    def _add_exclusive_actions[Value](
        self, menu: QMenu, texts: Mapping[Value, str], current: Value, make_change: Callable[[Value], SettingsChange]
    ) -> dict[Value, QAction]:
        group, actions = QActionGroup(menu), {}
        for value, text in texts.items():
            action = group.addAction(menu.addAction(text, partial(self.change_requested.emit, make_change(value))))
            action.setCheckable(True)
            action.setChecked(value == current)
            actions[value] = action
        return actions
