"""The Watch tab: monitoring a training run, whose process is independent of the window."""

import filecmp
import shutil
import subprocess
from pathlib import Path

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QMessageBox, QPlainTextEdit, QProgressBar, QStackedWidget, QWidget

from ...models.registry import add_model, list_installed_models
from ...runs.monitor import RunMonitor
from ...runs.run_directory import Run, list_runs
from ..widgets.factories import (
    STRETCH,
    make_button,
    make_column,
    make_combo_box,
    make_label,
    make_panel,
    make_row,
    make_tab_bar,
    set_options,
)
from .charts import Chart
from .metrics_table import MetricsTable, describe_difference
from .training_environment import format_duration


class WatchTab(QWidget):
    model_added = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.monitor: RunMonitor | None = None
        self.run_status = ""
        self._processes: dict[Run, subprocess.Popen[bytes]] = {}
        self._poll_timer = QTimer(self, interval=500)
        self.run_box = make_combo_box(self.tr("Run"), {})
        self.status = make_label(wrap=True)
        self.progress_bar = QProgressBar(textVisible=False)
        self.stop_button = make_button(self.tr("Stop"), self._stop_run)
        self.resume_button = make_button(self.tr("Resume"), self._resume_run, "primary")
        self.add_model_button = make_button(self.tr("Add to Models"), self._add_model, "primary")
        self.delete_button = make_button(self.tr("Delete..."), self._delete_run)
        self.loss_chart = Chart(self.tr("Step"), self.tr("Loss"))
        self.accuracy_chart = Chart(self.tr("Step"), self.tr("Accuracy, %"))
        self.cra_chart = Chart(self.tr("Share pruned, a curve for each layer"), self.tr("Points lost"))
        self.sparsity_chart = Chart(self.tr("Layer"), self.tr("Pruned, %"))
        self.report_table = MetricsTable(
            self.tr("Stage"), self.tr("Accuracy"), self.tr("Multiply-adds"), "MB", self.tr("ms")
        )
        self.log_view = QPlainTextEdit(readOnly=True)
        self.view_tabs = make_tab_bar(
            self.tr("Learning"), self.tr("Pruning"), self.tr("Stages"), self.tr("Log"), role="secondary"
        )
        stack = QStackedWidget()
        for view in (
            make_panel(make_row(self.loss_chart, self.accuracy_chart)),
            make_panel(make_row(self.cra_chart, self.sparsity_chart)),
            self.report_table,
            self.log_view,
        ):
            stack.addWidget(view)
        toolbar = make_row(
            self.run_box, STRETCH, self.stop_button, self.resume_button, self.add_model_button, self.delete_button
        )
        layout = make_column(toolbar, self.status, self.progress_bar, self.view_tabs, stack)
        layout.setStretchFactor(stack, 1)
        self.setLayout(layout)
        self.view_tabs.currentChanged.connect(stack.setCurrentIndex)
        self.run_box.activated.connect(self._monitor_selected_run)
        self._poll_timer.timeout.connect(self._poll_run)

    def start_run(self, run: Run) -> None:
        self._processes[run] = run.start_detached()
        self._populate_runs(run)

    def showEvent(self, event: QShowEvent) -> None:
        self._populate_runs(self.monitor.run if self.monitor else None)
        self._poll_timer.start()

    def hideEvent(self, event: QHideEvent) -> None:
        self._poll_timer.stop()

    def _populate_runs(self, selected_run: Run | None) -> None:
        set_options(self.run_box, {str(run.directory): run.directory.name for run in list_runs()})
        self.run_box.setCurrentIndex(max(self.run_box.findData(str(selected_run.directory)) if selected_run else 0, 0))
        self._monitor_selected_run()

    def _monitor_selected_run(self) -> None:
        self.monitor = RunMonitor(Run(Path(self.run_box.currentData()))) if self.run_box.currentData() else None
        self._poll_run()

    def _poll_run(self) -> None:
        monitor = self.monitor
        if monitor and not monitor.run.events_file.exists():  # The run directory was deleted externally.
            monitor = self.monitor = None
        process = self._processes.get(monitor.run) if monitor else None
        self.run_status = monitor.poll_status(process is not None and process.poll() is None) if monitor else ""
        self.run_box.setVisible(self.run_box.count() > 0)
        self.stop_button.setVisible(self.run_status == "running")
        self.resume_button.setVisible(self.run_status in ("stopped", "failed", "died", "disk full"))
        self.add_model_button.setVisible(self.run_status == "done")
        self.delete_button.setVisible(self.run_status not in ("", "running", "stopping"))
        self.status.setText(self._format_status(monitor) if monitor else self.tr("No runs yet. Start one under Train."))
        self._update_views(monitor or RunMonitor(Run(Path())))

    def _format_status(self, monitor: RunMonitor) -> str:
        latest = monitor.latest_events
        resume_hint = self.tr("The last checkpoint is whole, and Resume goes on from it.")
        if self.run_status == "done":
            return self._format_outcome(monitor)
        if self.run_status != "running":
            return {
                "stopping": self.tr("Stopping, once a checkpoint is saved..."),
                "stopped": self.tr("Stopped."),
                "failed": self.tr("Training failed: {0}").format(latest.get("error", {}).get("message")),
                "died": self.tr("Training ended suddenly, perhaps for lack of memory.") + " " + resume_hint,
                "disk full": self.tr("The disk is full. Free some space.") + " " + resume_hint,
            }[self.run_status]
        if not {"step", "stage", "start"} <= latest.keys():
            return self.tr("Reading the data...")
        step = latest["step"]
        remaining_seconds = (
            max(latest["start"]["steps"] - monitor.completed_steps, 0)
            * step["batch_size"]
            / (step["images_per_second"] or 1)
        )
        text = self.tr("Stage: {0} · {1:,} images a second · about {2} left. The run goes on if you close the window.")
        return text.format(latest["stage"]["stage"], step["images_per_second"], format_duration(remaining_seconds))

    def _format_outcome(self, monitor: RunMonitor) -> str:
        accuracy = monitor.reports["export"]["top1"]
        text = self.tr("Done. Accuracy: {0:.1%}").format(accuracy)
        if initial_report := monitor.reports.get("start"):
            difference, _ = describe_difference(accuracy, initial_report["top1"], self.tr("the starting model"))
            text += f" · {difference}"
        if not monitor.latest_events["start"]["validation_set_aside"]:
            text += "\n" + self.tr("That is on samples that it trained on. Under Models, compare it on other writing.")
        return text

    def _update_views(self, monitor: RunMonitor) -> None:
        total_steps = monitor.latest_events.get("start", {}).get("steps") or 1
        self.progress_bar.setRange(0, total_steps)
        self.progress_bar.setValue(
            total_steps if self.run_status == "done" else min(monitor.completed_steps, total_steps)
        )
        self.loss_chart.show_curves(sorted(monitor.losses.items())[:: len(monitor.losses) // 1000 + 1])
        self.accuracy_chart.show_curves([(step, 100 * top1) for step, top1 in sorted(monitor.accuracies.items())])
        self.cra_chart.show_curves(*monitor.cra_curves.values())
        self.sparsity_chart.show_bars(
            [100 * fraction for fraction in monitor.latest_events.get("adw", {}).get("sparsity", {}).values()]
        )
        formats = ("{stage}", "{top1:.2%}", "{non_zero:,}", "{megabytes:.2f}", "{latency_ms}")
        rows = [report | {"megabytes": report["bytes"] / 1e6} for report in monitor.reports.values()]
        self.report_table.set_rows([[cell.format(**report) for cell in formats] for report in rows])
        if (log := monitor.read_log() if self.monitor else "") != self.log_view.toPlainText():
            self.log_view.setPlainText(log)
            self.log_view.verticalScrollBar().setValue(self.log_view.verticalScrollBar().maximum())

    def _resume_run(self) -> None:
        assert self.monitor is not None
        self.start_run(self.monitor.run)

    def _stop_run(self) -> None:
        assert self.monitor is not None
        self.monitor.run.request_stop()
        self._poll_run()

    def _add_model(self) -> None:
        assert self.monitor is not None
        model_path = self.monitor.run.directory / Path(self.monitor.latest_events["done"]["model"]).name
        copies = (
            name for name, path in list_installed_models().items() if filecmp.cmp(model_path, path, shallow=False)
        )
        self.model_added.emit(next(copies, None) or add_model(model_path))

    def _delete_run(self) -> None:
        question = self.tr("Delete this run and its checkpoint? A model that you added to Models stays.")
        if self.monitor and QMessageBox.question(self, self.tr("Delete"), question) == QMessageBox.StandardButton.Yes:
            shutil.rmtree(self.monitor.run.directory)
            self._populate_runs(None)
