"""The state of the training environment: the train extra, the GPU, and the estimated duration of a recipe."""

import importlib
import sys

from PySide6.QtCore import QCoreApplication, Qt, Signal
from PySide6.QtWidgets import QWidget

from ... import extras
from ...runs.duration import ProbeResult, estimate_seconds, list_probe_arguments, parse_probe_output
from ...runs.schema import Recipe
from ..child_process import ChildProcess
from ..widgets.factories import make_button, make_label, make_row


def format_duration(seconds: float) -> str:
    if seconds < 5400:
        return QCoreApplication.translate("Time", "{0:.0f} min").format(max(seconds / 60, 1))
    return QCoreApplication.translate("Time", "{0:,.1f} hours").format(seconds / 3600)


class TrainingEnvironmentPanel(QWidget):
    installed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.can_train = extras.can_train()
        self.status = make_label(role="muted", wrap=True)
        self.install_button = make_button(self.tr("Install the trainer"), self._install_trainer, "primary")
        self._recipe: Recipe | None = None
        self._probe_argument = ""
        self._probe_results: dict[str, ProbeResult] = {}  # By argument.
        self._probe, self._installer = ChildProcess(self), ChildProcess(self)
        self._probe.finished.connect(self._on_probe_finished)
        self._installer.finished.connect(self._on_installer_finished)
        layout = make_row(self.status, self.install_button)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        launcher_path = extras.find_source_launcher()
        self.install_button.setVisible(not (self.can_train or launcher_path))
        if launcher_path:
            instructions = self.tr(
                "This bundle cannot train. Install Python 3.14, and open the app with the command below. "
                "That copy offers to install the trainer, and shares your samples and models."
            )
            self.status.setText(f'{instructions}\n{"py" if sys.platform == "win32" else "python3"} "{launcher_path}"')
            self.status.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        elif not self.can_train:
            self.status.setText(
                self.tr("Training needs PyTorch, a download of 300 MB, or about 3 GB for an NVIDIA GPU.")
            )

    def estimate_duration(self, recipe: Recipe) -> None:
        """Show the estimate, after probing each of the recipe's networks that has no cached result."""
        if not self.can_train:
            return
        self._recipe = recipe
        arguments = list_probe_arguments(recipe)
        uncached_argument = next((argument for argument in arguments if argument not in self._probe_results), None)
        if uncached_argument is None:
            self._show_estimate(recipe, [self._probe_results[argument] for argument in arguments])
            return
        if uncached_argument != self._probe_argument or not self._probe.is_running:
            self._probe.stop()
            self._probe_argument = uncached_argument
            self._probe.start("hccr_desktop.trainer.probe", uncached_argument)
        self.status.setText(self.tr("Timing this computer..."))

    def stop_probe(self) -> None:
        self._probe.stop()

    def _on_probe_finished(self, error_message: str) -> None:
        if error_message:
            self.status.setText(error_message)
        elif (stdout := self._probe.read_stdout()) and self._recipe:
            self._probe_results[self._probe_argument] = parse_probe_output(stdout)
            self.estimate_duration(self._recipe)

    def _show_estimate(self, recipe: Recipe, results: list[ProbeResult]) -> None:
        if results[0].gpu_name:
            gpu_status = self.tr("GPU: {0}.").format(results[0].gpu_name)
        elif results[0].missing_gpu_component == "driver":
            gpu_status = self.tr("No NVIDIA GPU or driver was found.")
        else:
            gpu_status = self.tr("No GPU: this build of PyTorch is for the CPU.")
        duration = format_duration(estimate_seconds(recipe, results))
        self.status.setText(gpu_status + " " + self.tr("The run takes about {0}.").format(duration))

    def _install_trainer(self) -> None:
        self.install_button.setEnabled(False)
        self.status.setText(self.tr("Installing. This takes some minutes; keep the window open."))
        self._installer.start(extras.__name__, "train")

    def _on_installer_finished(self, error_message: str) -> None:
        importlib.invalidate_caches()
        self.can_train = extras.can_train()
        self.install_button.setEnabled(True)
        self.install_button.setVisible(not self.can_train)
        if self.can_train:
            self.installed.emit()
        else:
            command = f"{sys.executable} -m {extras.__name__} train"
            self.status.setText(self.tr("Installing failed: {0} To see more, run: {1}").format(error_message, command))
