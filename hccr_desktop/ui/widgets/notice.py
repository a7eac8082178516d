"""The non-modal message bar."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QCoreApplication
from PySide6.QtWidgets import QFrame

from ...errors import ReadError
from .factories import make_button, make_label, make_row


class Notice(QFrame):
    """An inline message with an optional action button."""

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "notice")
        self.message = make_label(wrap=True)
        self.action_button = make_button("", self._run_action, role="primary")
        dismiss_button = make_button("×", self.hide)
        dismiss_button.setAccessibleName(self.tr("Dismiss"))
        layout = make_row(self.message, self.action_button, dismiss_button)
        layout.setStretch(0, 1)
        layout.setContentsMargins(12, 8, 8, 8)
        self.setLayout(layout)
        self._on_action: Callable[[], object] | None = None
        self.hide()

    def show_message(self, message: str, action_text: str = "", on_action: Callable[[], object] | None = None) -> None:
        self.message.setText(message)
        self.action_button.setText(action_text)
        self.action_button.setVisible(bool(action_text))
        self._on_action = on_action
        self.show()

    def _run_action(self) -> None:
        self.hide()
        if self._on_action:
            self._on_action()


def format_read_errors(errors: Sequence[ReadError], first_line: str = "") -> str:
    """Return `first_line`, followed by the error count and the first error if there are any."""
    if not errors:
        return first_line
    summary = QCoreApplication.translate("Notice", "Left out: {0:,}. The first: {1}").format(len(errors), errors[0])
    return f"{first_line}\n{summary}" if first_line else summary
