"""The light and dark color schemes, the style sheet and the font."""

from dataclasses import asdict, dataclass
from functools import cache

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QPalette
from PySide6.QtWidgets import QApplication

from ..resources import RESOURCE_DIRECTORY
from ..storage.paths import FONT_PATH


@dataclass(frozen=True)
class ColorScheme:
    window: str
    card: str
    border: str
    text: str
    muted: str
    accent: str
    on_accent: str
    tint: str
    warning: str
    success: str


LIGHT = ColorScheme(
    "#f5f3ef", "#ffffff", "#dcd8d0", "#201e1b", "#6b665e", "#c23b2b", "#ffffff", "#fbeae7", "#9a5b00", "#2c7a4b"
)
DARK = ColorScheme(
    "#1b1c1f", "#27292d", "#3e4147", "#ecebe8", "#a3a29e", "#f0796a", "#1b1c1f", "#443030", "#f0b24f", "#6cc58f"
)

_STYLE_SHEET = """
QPushButton, QComboBox, QLineEdit, QSpinBox {{
    background: {card}; border: 1px solid {border}; border-radius: 6px; padding: 5px 11px;
}}
QPushButton:hover, QComboBox:hover {{ border-color: {muted}; }}
QPushButton:focus, QComboBox:focus, QLineEdit:focus, QSpinBox:focus, QTableView:focus {{ border-color: {accent}; }}
QPushButton:pressed, QPushButton:checked {{ background: {tint}; }}
QPushButton:disabled, QComboBox:disabled, QLineEdit:disabled {{ background: {window}; }}
QPushButton[role="primary"]:enabled {{ background: {accent}; border-color: {accent}; color: {on_accent}; }}
QPushButton[role="primary"]:focus {{ border-color: {text}; }}
QPushButton[role="menu"] {{ padding-right: 26px; }}
QComboBox::drop-down {{ border: none; width: 22px; }}
QComboBox::down-arrow, QPushButton::menu-indicator {{ image: url("{icons}/down.svg"); width: 12px; height: 12px; }}
QPushButton::menu-indicator {{ subcontrol-position: right center; right: 8px; }}
QTabBar::tab {{ padding: 7px 16px; color: {muted}; font-size: 16px; border-bottom: 2px solid transparent; }}
QTabBar[role="secondary"]::tab {{ font-size: 14px; padding: 5px 12px; }}
QTabBar::tab:selected {{ color: {text}; border-bottom-color: {accent}; }}
QTabBar::tab:focus {{ color: {accent}; }}
QLabel[role="muted"] {{ color: {muted}; }}
QLabel[role="title"] {{ font-size: 20px; }}
QLabel[role="error"] {{ color: {accent}; }}
QLabel[role="prompt"] {{ font-size: 120px; }}
QLabel[role="preview"] {{ border: 1px solid {border}; }}
QLineEdit[role="text"] {{ font-size: 24px; }}
QFrame[role="notice"] {{ background: {tint}; border-radius: 8px; }}
QFrame[role="drop"] {{ border: 2px dashed {border}; border-radius: 12px; }}
QTableView, QListWidget, QPlainTextEdit, QTextBrowser {{ border: 1px solid {border}; }}
QListWidget[role="sidebar"] {{ background: {window}; border: none; outline: none; font-size: 15px; }}
QListWidget[role="sidebar"]::item {{ padding: 8px; border-radius: 6px; }}
QListWidget[role="sidebar"]::item:selected {{ background: {tint}; color: {text}; }}
QListWidget[role="sidebar"]::item:focus {{ color: {accent}; }}
QCheckBox::indicator, QListWidget::indicator {{
    width: 15px; height: 15px; border: 1px solid {muted}; border-radius: 4px; background: {card};
}}
QCheckBox::indicator:checked, QListWidget::indicator:checked {{
    background: {accent}; border-color: {accent}; image: url("{icons}/tick.svg");
}}
QCheckBox:focus {{ color: {accent}; }}
QScrollBar {{ background: transparent; }}
QScrollBar:vertical {{ width: 12px; }}
QScrollBar::handle {{ background: {border}; border-radius: 4px; margin: 2px; min-height: 32px; }}
QScrollBar::handle:hover {{ background: {muted}; }}
QScrollBar::add-line, QScrollBar::sub-line {{ width: 0; height: 0; }}
QScrollBar::add-page, QScrollBar::sub-page {{ background: none; }}
QHeaderView::section {{
    background: {card}; color: {muted}; border: none; border-bottom: 1px solid {border}; padding: 5px;
}}
QProgressBar {{ background: {border}; border: none; border-radius: 3px; max-height: 6px; }}
QProgressBar::chunk {{ background: {accent}; border-radius: 3px; }}
"""


def get_colors() -> ColorScheme:
    return DARK if QApplication.palette().window().color() == QColor(DARK.window) else LIGHT


def get_font(pixel_size: int) -> QFont:
    """Return the bundled font, which renders hanzi on a system without CJK fonts."""
    font = QFont(_load_font_family())
    font.setPixelSize(pixel_size)
    return font


def apply_theme(application: QApplication, name: str) -> None:
    """`name` is "light", "dark" or "system"."""
    system_is_dark = application.styleHints().colorScheme() == Qt.ColorScheme.Dark
    colors = DARK if name == "dark" or (name == "system" and system_is_dark) else LIGHT
    palette, Role = QPalette(QColor(colors.card), QColor(colors.window)), QPalette.ColorRole
    for color, roles in (
        (colors.card, (Role.Base, Role.ToolTipBase)),
        (colors.text, (Role.Text, Role.WindowText, Role.ButtonText, Role.ToolTipText, Role.HighlightedText)),
        (colors.muted, (Role.PlaceholderText,)),
        (colors.tint, (Role.Highlight,)),
        (colors.accent, (Role.Accent, Role.Link)),
    ):
        for role in roles:
            palette.setColor(role, QColor(color))
    for role in (Role.Text, Role.WindowText, Role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, role, QColor("#8f8c86"))
    application.setPalette(palette)
    application.setFont(get_font(14))
    application.setStyleSheet(_STYLE_SHEET.format(**asdict(colors), icons=(RESOURCE_DIRECTORY / "icons").as_posix()))


@cache
def _load_font_family() -> str:
    return QFontDatabase.applicationFontFamilies(QFontDatabase.addApplicationFontFromData(FONT_PATH.read_bytes()))[0]
