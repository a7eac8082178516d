"""A run's status and history, derived from its events. The trainer may be any process, or may have exited."""

import shutil
from collections import defaultdict
from typing import Literal, TypedDict

from .events import (
    AdwEvent,
    CraEvent,
    DoneEvent,
    ErrorEvent,
    Event,
    EventReader,
    ReportEvent,
    StageEvent,
    StartEvent,
    StepEvent,
    StoppedEvent,
    TeacherEvent,
    ValidationEvent,
    format_milestone,
)
from .run_directory import Run

RunStatus = Literal["running", "stopping", "stopped", "failed", "died", "disk full", "done"]

_MIN_FREE_BYTES = 50e6
_MAX_MILESTONES = 500
_MAX_LOG_BYTES = 8000


class LatestEvents(TypedDict, total=False):
    start: StartEvent
    stage: StageEvent
    step: StepEvent
    validation: ValidationEvent
    teacher: TeacherEvent
    cra: CraEvent
    adw: AdwEvent
    report: ReportEvent
    done: DoneEvent
    stopped: StoppedEvent
    error: ErrorEvent


class RunMonitor:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.latest_events: LatestEvents = {}
        self.reports: dict[str, ReportEvent] = {}  # By stage.
        self.cra_curves: dict[str, list[list[float]]] = {}  # By layer.
        # Keyed by the step count summed over phases, so that one chart shows the whole run.
        self.losses: dict[int, float] = {}
        self.accuracies: dict[int, float] = {}
        self._reader = EventReader(run.events_file)
        self._milestones: list[str] = []
        self._last_event_type = ""
        self._steps_by_phase: defaultdict[str, int] = defaultdict(int)

    @property
    def completed_steps(self) -> int:
        return sum(self._steps_by_phase.values())

    def poll_status(self, starting: bool = False) -> RunStatus:
        """Pass `starting` if a trainer has been launched that may not have acquired the run's lock yet."""
        # The lock is checked before reading: a trainer that has released it has written its last event.
        is_running = starting or self.run.is_running()
        for event in self._reader.read_new_events():
            self._handle_event(event)
        if is_running:
            return "stopping" if self.run.stop_file.exists() else "running"
        if self._last_event_type in ("done", "stopped"):
            return "done" if self._last_event_type == "done" else "stopped"
        # On a full disk the trainer may be unable to write an error event.
        if self.run.directory.exists() and shutil.disk_usage(self.run.directory).free < _MIN_FREE_BYTES:
            return "disk full"
        return "failed" if self._last_event_type == "error" else "died"

    def read_log(self) -> str:
        """Return the latest milestones, followed by the tail of log.txt."""
        log_tail = self.run.log_file.read_bytes()[-_MAX_LOG_BYTES:] if self.run.log_file.exists() else b""
        return "\n".join([*self._milestones[-_MAX_MILESTONES:], *log_tail.decode(errors="replace").splitlines()])

    def _handle_event(self, event: Event) -> None:
        self._last_event_type = event["event"]
        self.latest_events[event["event"]] = event
        if line := format_milestone(event):
            self._milestones.append(line)
        if event["event"] == "step":
            self._steps_by_phase[event["phase"]] = event["step"]
            self.losses[self.completed_steps] = event["loss"]
        elif event["event"] == "validation":
            self._steps_by_phase[event["phase"]] = event["step"]
            self.accuracies[self.completed_steps] = event["top1"]
        elif event["event"] == "report":
            self.reports[event["stage"]] = event
        elif event["event"] == "cra":
            self.cra_curves[event["layer"]] = event["curve"]
