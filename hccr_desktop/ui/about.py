"""The About dialog, with the active model's terms."""

from importlib.metadata import version

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QWidget

from ..recognition.recognizer import Recognizer
from .widgets.factories import STRETCH, make_button, make_column, make_label, make_row
from .widgets.model_card import ModelCardView


class AboutDialog(QDialog):
    def __init__(self, parent: QWidget, recognizer: Recognizer) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(self.tr("About"))
        manifest = recognizer.network.manifest
        icon = make_label()
        icon.setPixmap(parent.windowIcon().pixmap(56, 56))
        title = make_label(f"HCCR Desktop {version('hccr-desktop')}", "title")
        privacy = self.tr("Handwriting is read on this computer, and never leaves it. The code is under Apache-2.0.")
        heading = make_row(icon, make_column(title, make_label(privacy, "muted", wrap=True)))
        heading.setStretch(1, 1)
        heading.setSpacing(14)
        self.model_summary = make_label(
            self.tr("The model {0} knows {1:,} characters.").format(recognizer.path.stem, len(manifest.labels)),
            wrap=True,
        )
        self.terms = ModelCardView()
        self.terms.show_terms(manifest)
        close_button = make_button(self.tr("Close"), self.accept, "primary")
        layout = make_column(heading, self.model_summary, self.terms, make_row(STRETCH, close_button))
        layout.setStretchFactor(self.terms, 1)
        layout.setContentsMargins(20, 18, 20, 16)
        layout.setSpacing(12)
        self.setLayout(layout)
        self.resize(800, 620)
