"""A small read-only table, and the text for a difference in accuracy."""

from collections.abc import Sequence

from PySide6.QtCore import QCoreApplication
from PySide6.QtGui import QStandardItem, QStandardItemModel
from PySide6.QtWidgets import QHeaderView

from ...evaluation.comparison import compute_difference_in_points
from .. import theme
from ..widgets.table import Table


def describe_difference(accuracy: float, baseline_accuracy: float, baseline_name: str) -> tuple[str, str]:
    """Return the translated text and its color."""
    points, colors = compute_difference_in_points(accuracy, baseline_accuracy), theme.get_colors()
    if points > 0:
        template, color = QCoreApplication.translate("Difference", "{0} points better than {1}"), colors.success
    elif points < 0:
        template, color = QCoreApplication.translate("Difference", "{0} points worse than {1}"), colors.accent
    else:
        return QCoreApplication.translate("Difference", "the same as {0}").format(baseline_name), colors.muted
    return template.format(abs(points), baseline_name), color


class MetricsTable(Table):
    def __init__(self, *headings: str) -> None:
        super().__init__()
        self.rows: Sequence[Sequence[str]] = []
        self.item_model = QStandardItemModel(0, len(headings), self)
        self.item_model.setHorizontalHeaderLabels(headings)
        self.setModel(self.item_model)
        self.enable_row_selection()
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.horizontalHeader().setMinimumSectionSize(96)
        self.horizontalHeader().setStretchLastSection(True)

    def set_rows(self, rows: Sequence[Sequence[str]]) -> None:
        if rows != self.rows:
            self.rows = rows
            self.item_model.setRowCount(0)
            for cells in rows:
                self.item_model.appendRow([QStandardItem(cell) for cell in cells])

    def fit_height(self, max_row_count: int) -> None:
        """Fix the height to that of the rows. More than `max_row_count` of them scroll."""
        rows_height = min(len(self.rows), max_row_count) * self.verticalHeader().defaultSectionSize()
        self.setFixedHeight(self.horizontalHeader().sizeHint().height() + rows_height + 2 * self.frameWidth())
