"""The events in a run's events.jsonl: their schema, serialization and formatting."""

import errno
import json
import logging
import time
from pathlib import Path
from typing import Literal, NotRequired, TypedDict, cast

from ..errors import HccrError, ReadError
from ..storage.migrations import JsonFormat, JsonObject

_logger = logging.getLogger(__name__)

# The first two are user errors: their message names an input or a setting to correct.
type ErrorCode = Literal["unreadable_input", "invalid_settings", "disk_full", "out_of_memory", "io_error", "internal"]


class _BaseEvent(TypedDict):
    time: NotRequired[float]  # Unix time, added by `serialize_event`.


class StartEvent(_BaseEvent):
    """A trainer process has loaded the data. Each resumption writes another."""

    event: Literal["start"]
    format: int  # The version of this event and the following ones.
    device: str
    processes: int
    stages: list[str]
    classes: int
    samples: int
    validation_samples: int
    validation_set_aside: bool  # False if validation uses augmented training samples.
    steps: int  # Summed over all phases.


class StageEvent(_BaseEvent):
    event: Literal["stage"]
    stage: str


class StepEvent(_BaseEvent):
    """`loss` and `images_per_second` are means since the previous step event."""

    event: Literal["step"]
    phase: str
    step: int
    steps: int
    batch_size: int
    loss: float
    images_per_second: int


class ValidationEvent(_BaseEvent):
    event: Literal["validation"]
    phase: str
    step: int
    top1: float
    top5: float


class TeacherEvent(_BaseEvent):
    """The validation accuracy of a co-trained teacher."""

    event: Literal["teacher"]
    step: int
    top1: float
    top5: float


class CraEvent(_BaseEvent):
    """The analysis of layer number `step` of `steps`."""

    event: Literal["cra"]
    layer: str
    curve: list[list[float]]  # Pairs of pruning ratio and top-1 drop in percentage points.
    ratio: float
    step: int
    steps: int


class AdwEvent(_BaseEvent):
    """`thresholds` and `sparsity` are keyed by layer name."""

    event: Literal["adw"]
    step: int
    thresholds: dict[str, float]
    sparsity: dict[str, float]


class ReportRow(TypedDict):
    """A stage's result. `dense` and `non_zero` count multiply-adds for one image."""

    stage: str
    top1: float
    top5: float
    dense: int
    non_zero: int
    bytes: int
    latency_ms: float


class ReportEvent(_BaseEvent, ReportRow):
    event: Literal["report"]


class DoneEvent(_BaseEvent):
    event: Literal["done"]
    model: str  # An absolute path.


class StoppedEvent(_BaseEvent):
    event: Literal["stopped"]


class ErrorEvent(_BaseEvent):
    event: Literal["error"]
    code: ErrorCode
    message: str


type FinalEvent = DoneEvent | StoppedEvent | ErrorEvent
type ProgressEvent = StepEvent | ValidationEvent | TeacherEvent | CraEvent | AdwEvent
type Event = StartEvent | StageEvent | ProgressEvent | ReportEvent | FinalEvent


def _add_error_code(event: JsonObject) -> JsonObject:
    """Version 1 had a boolean `foreseen` for user errors."""
    if event["event"] == "error":
        event.setdefault("code", "invalid_settings" if event.pop("foreseen", False) else "internal")
    return event


EVENT_FORMAT = JsonFormat("event log", [_add_error_code])

_MILESTONE_TEMPLATES = {
    "start": "{classes:,} characters, {samples:,} samples, on {device}",
    "validation": "{phase}, step {step:,}: top-1 {top1:.2%}",
    "teacher": "teacher, step {step:,}: top-1 {top1:.2%}",
    "report": "{stage} done: top-1 {top1:.2%}, {non_zero:,} non-zero multiply-adds, {bytes:,} bytes, {latency_ms} ms",
}


def get_error_code(error: Exception) -> ErrorCode:
    if isinstance(error, HccrError):
        return "unreadable_input" if isinstance(error, ReadError) else "invalid_settings"
    if isinstance(error, OSError):
        return "disk_full" if error.errno == errno.ENOSPC else "io_error"
    # Matched by name, because this module must not import torch.
    return (
        "out_of_memory" if isinstance(error, MemoryError) or type(error).__name__ == "OutOfMemoryError" else "internal"
    )


def is_user_error(code: ErrorCode) -> bool:
    return code in ("unreadable_input", "invalid_settings")


def serialize_event(event: Event) -> str:
    """Return one line of events.jsonl, with the current time."""
    return json.dumps({"event": event["event"], "time": round(time.time(), 2), **event}, ensure_ascii=False) + "\n"


def format_milestone(event: Event) -> str:
    """Return a line for the user, or "" for a routine event."""
    return _MILESTONE_TEMPLATES.get(event["event"], "").format(**event)


class EventReader:
    """Reads events.jsonl incrementally, and migrates each event to the current version."""

    def __init__(self, path: Path) -> None:
        self._path, self._offset, self._version = path, 0, 1

    def read_new_events(self) -> list[Event]:
        """Return the events appended since the last call. Skip truncated lines, and events of a newer version."""
        with self._path.open("rb") as file:
            file.seek(self._offset)
            lines = file.read().split(b"\n")[:-1]
        self._offset += sum(len(line) + 1 for line in lines)
        events = []
        for line in lines:
            try:
                events.append(self._deserialize_event(line))
            except (ValueError, TypeError, KeyError, ReadError) as error:
                _logger.debug("Skipped a line of %s: %s", self._path, error)
        return events

    def _deserialize_event(self, line: bytes) -> Event:
        document = json.loads(line)
        if document["event"] == "start":
            self._version = document["format"]
        event = EVENT_FORMAT.migrate_document(document | {"format": self._version}, self._path)
        if event["event"] != "start":
            del event["format"]
        return cast(Event, event)
