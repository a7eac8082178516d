"""A run's report: a row for each stage, and the stages' charts."""

import json
from pathlib import Path

from pydantic import Field

from hccr_desktop.runs.events import ReportRow
from hccr_desktop.storage.atomic import write_atomically
from hccr_desktop.storage.migrations import JsonFormat

from .checkpoint import Progress, StageOutput
from .stages import Chart, load_stages

_FORMAT = JsonFormat("report")


class ReportOutput(StageOutput):
    rows: list[ReportRow] = Field(default=[], alias="report")


def write_report(directory: Path, progress: Progress) -> None:
    """Write report.md, report.json and any chart that does not exist yet."""
    rows, stages = progress.get_output(ReportOutput).rows, load_stages()
    lines = [
        "| Stage | Top-1 | Top-5 | Dense multiply-adds | Non-zero multiply-adds | Bytes | Latency, ms |",
        "|---|---|---|---|---|---|---|",
        *(
            "| {stage} | {top1:.2%} | {top5:.2%} | {dense:,} | {non_zero:,} | {bytes:,} | {latency_ms} |".format(**row)
            for row in rows
        ),
    ]
    for name in (row["stage"] for row in rows if row["stage"] in stages):
        if (create_chart := stages[name].create_chart) and (chart := create_chart(progress)).curves:
            path = directory / f"{name}.png"
            lines += ["", f"![{chart.title}]({path.name})"]
            if not path.exists():
                _plot_chart(chart, path)
    document = json.dumps(_FORMAT.add_version({"stages": rows}), indent=2)
    for file_name, text in (("report.md", "\n".join(lines)), ("report.json", document)):
        with write_atomically(directory / file_name) as temporary_path:
            temporary_path.write_text(text + "\n", encoding="utf-8")


def _plot_chart(chart: Chart, path: Path) -> None:
    from matplotlib.figure import Figure  # Slow to import, and most runs have no chart.

    figure = Figure(figsize=(9, 5), layout="constrained")
    axes = figure.subplots()
    for index, (name, points) in enumerate(chart.curves.items()):
        axes.plot(*zip(*points, strict=True), ("-", "--", ":", "-.")[index // 10 % 4], label=name)
    axes.set(xlabel=chart.x_label, ylabel=chart.y_label)
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right upper", fontsize="x-small", ncols=1 + len(chart.curves) // 30)
    with write_atomically(path) as temporary_path:
        figure.savefig(temporary_path, format="png")
