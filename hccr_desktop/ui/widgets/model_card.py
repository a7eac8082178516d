"""A model's card as formatted text."""

from collections import Counter
from collections.abc import Mapping
from html import escape

from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QTextBrowser

from ...models.manifest import Manifest
from .. import theme

_MAX_METRIC_COLUMNS = 3


class ModelCardView(QTextBrowser):
    """Cards come from imported files, so every value is escaped."""

    def __init__(self) -> None:
        super().__init__(openLinks=False)
        self._html = ""
        self.document().setDocumentMargin(12)

    def show_overview(self, manifest: Manifest) -> None:
        card = manifest.card
        recipe, validation = card.get("recipe", {}), card.get("validation", {})
        lines = [
            self.tr("Stages: {0}").format(", ".join(recipe.get("stages", []))),
            self.tr("Started from: {0}").format(recipe.get("start") or self.tr("Scratch")),
            self.tr("Training samples: {0:,}").format(card.get("training_samples", 0)),
        ]
        if validation.get("set_aside"):
            template = self.tr("Accuracy on {0:,} samples set aside: {1:.2%}")
            lines.append(template.format(validation["samples"], validation["top1"]))
        self._set_html("".join(f"<p>{escape(str(line))}</p>" for line in (card.get("description"), *lines) if line))

    def show_scores(self, manifest: Manifest) -> None:
        scores = {name: row for name, row in manifest.card.get("scores", {}).items() if isinstance(row, dict)}
        if scores:
            self._set_html(self._format_score_table(scores))
        else:
            self.show_message(self.tr("This model has no published scores. Compare it on your own data, above."))

    def show_terms(self, manifest: Manifest) -> None:
        if terms := manifest.card.get("terms", []):
            self._set_html("".join(f"<p>{escape(str(term))}</p>" for term in terms))
        else:
            self.show_message(self.tr("This model states no terms."))

    def show_message(self, message: str) -> None:
        self._set_html(f"<p>{escape(message)}</p>")

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() in (QEvent.Type.PaletteChange, QEvent.Type.StyleChange) and hasattr(self, "_html"):
            self._set_html(self._html)

    def _format_score_table(self, scores: Mapping[str, Mapping[str, object]]) -> str:
        """Metrics that most rows have get a column each; the others share the last column."""
        row_counts = Counter(metric for row in scores.values() for metric in row)
        columns = [metric for metric, count in row_counts.most_common(_MAX_METRIC_COLUMNS) if 2 * count > len(scores)]
        headings = "".join(f'<td class="muted value" align="right">{escape(metric)}</td>' for metric in columns)
        first_heading = self.tr("Test set")  # lupdate does not extract a call inside an f-string.
        html_rows = [f'<tr><td class="muted">{first_heading}</td>{headings}<td></td></tr>']
        for name, row in scores.items():
            values = (_format_score(row[metric]) if metric in row else "–" for metric in columns)
            cells = "".join(f'<td class="value" align="right">{value}</td>' for value in values)
            # Non-breaking spaces keep each metric on one line with its value.
            others = " · ".join(
                f"{escape(metric)}: {_format_score(value)}".replace(" ", "&nbsp;")
                for metric, value in row.items()
                if metric not in columns
            )
            html_rows.append(
                f'<tr><td class="value">{escape(name)}</td>{cells}<td class="muted" width="100%">{others}</td></tr>'
            )
        return f'<table width="100%" cellspacing="0">{"".join(html_rows)}</table>'

    def _set_html(self, html: str) -> None:
        self._html, colors = html, theme.get_colors()
        self.document().setDefaultStyleSheet(
            f"p {{ margin: 0 0 8px 0; }} .muted {{ color: {colors.muted}; }} .value {{ white-space: nowrap; }}"
            f"table {{ border-collapse: collapse; }}"
            f"td {{ padding: 3px 20px 3px 0; border-bottom: 1px solid {colors.border}; }}"
        )
        self.setHtml(html)


def _format_score(percentage: object) -> str:
    return f"{percentage:.2f}%" if isinstance(percentage, float) else escape(f"{percentage}%")
