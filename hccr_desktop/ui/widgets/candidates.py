"""Selecting a character: from the candidates, by a click or a digit key, or by typing it."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QAbstractButton, QGridLayout, QLineEdit, QSizePolicy, QToolTip, QWidget

from ...text.lexicon import get_pinyin
from .. import theme
from .factories import add_shortcut

CANDIDATE_COUNT = 10


def format_confidence(confidence: float) -> str:
    """Never returns 0% or 100%, which would imply certainty."""
    return "<1%" if confidence < 0.005 else ">99%" if confidence >= 0.995 else f"{confidence:.0%}"


class CandidateButton(QAbstractButton):
    def __init__(self, key: str) -> None:
        super().__init__()
        self.key = key
        self.char = ""
        self.confidence: float | None = None
        self._is_highlighted = False
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.setMinimumSize(46, 62)
        self.setEnabled(False)

    def sizeHint(self) -> QSize:
        return QSize(76, 108)

    def set_candidate(self, char: str, confidence: float | None, is_highlighted: bool) -> None:
        self.char, self.confidence, self._is_highlighted = char, confidence, is_highlighted
        self.setEnabled(bool(char))
        self.setAccessibleName(f"{self.key} {char} {get_pinyin(char)}" if char else self.key)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        colors, painter = theme.get_colors(), QPainter(self)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        rect = QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5)
        is_active = self.isEnabled() and (self.underMouse() or self.hasFocus())
        painter.setPen(QPen(QColor(colors.accent if is_active or self._is_highlighted else colors.border), 1))
        painter.setBrush(QColor(colors.window if not self.char else colors.tint if is_active else colors.card))
        painter.drawRoundedRect(rect, 8, 8)

        top, bottom = Qt.AlignmentFlag.AlignTop, Qt.AlignmentFlag.AlignBottom
        text_rect = rect.adjusted(6, 3, -6, -4)
        painter.setPen(QColor(colors.muted))
        painter.setFont(theme.get_font(11))
        painter.drawText(text_rect, top | Qt.AlignmentFlag.AlignLeft, self.key)
        if not self.char:
            return
        if self.confidence is not None:
            painter.drawText(text_rect, top | Qt.AlignmentFlag.AlignRight, format_confidence(self.confidence))
        painter.setFont(theme.get_font(13 if self.height() > 80 else 11))
        painter.drawText(text_rect, bottom | Qt.AlignmentFlag.AlignHCenter, get_pinyin(self.char))
        painter.setPen(QColor(colors.text))
        painter.setFont(theme.get_font(int(min(self.width() * 0.58, self.height() * 0.42))))
        painter.drawText(rect.adjusted(0, 0, 0, -4), Qt.AlignmentFlag.AlignCenter, self.char)


class CandidateGrid(QWidget):
    """The digit keys select a candidate while the focus is within `shortcut_scope`."""

    selected = Signal(str)

    def __init__(self, shortcut_scope: QWidget) -> None:
        super().__init__()
        self.buttons = [CandidateButton(str((index + 1) % CANDIDATE_COUNT)) for index in range(CANDIDATE_COUNT)]
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(6)
        for index, button in enumerate(self.buttons):
            grid.addWidget(button, *divmod(index, 5))
            button.clicked.connect(partial(self._on_clicked, index))
            add_shortcut(shortcut_scope, button.key, partial(self.select_candidate, index))

    @property
    def chars(self) -> list[str]:
        return [button.char for button in self.buttons if button.char]

    def set_candidates(self, candidates: Sequence[tuple[str, float | None]], highlighted_char: str = "") -> None:
        for index, button in enumerate(self.buttons):
            char, confidence = candidates[index] if index < len(candidates) else ("", None)
            button.set_candidate(char, confidence, bool(char) and char == highlighted_char)

    def select_candidate(self, index: int) -> None:
        if self.buttons[index].char:
            self.selected.emit(self.buttons[index].char)

    def _on_clicked(self, index: int, checked: bool = False) -> None:
        self.select_candidate(index)


class CharacterField(QLineEdit):
    """Accepts exactly one character, on Enter."""

    submitted = Signal(str)

    def __init__(self, placeholder: str = "") -> None:
        super().__init__()
        self.setPlaceholderText(placeholder or self.tr("None of these? Type the character and press Enter"))
        self.setAccessibleName(self.placeholderText())
        self.returnPressed.connect(self._submit_text)

    def _submit_text(self) -> None:
        text = self.text().strip()
        if len(text) == 1:
            self.clear()
            self.submitted.emit(text)
        else:
            self.selectAll()
            QToolTip.showText(self.mapToGlobal(self.rect().bottomLeft()), self.tr("Type one character."), self)
