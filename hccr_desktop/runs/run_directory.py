"""A run's directory: its resolved recipe, events and outputs, and launching the trainer on it."""

import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ..errors import HccrError
from ..storage.atomic import write_atomically
from ..storage.paths import get_data_directory
from .events import Event, EventReader, serialize_event
from .loading import serialize_recipe
from .schema import Recipe


class StopRequested(Exception):
    """Raised in the trainer after a stop request, once the checkpoint is saved."""


@dataclass(frozen=True)
class Run:
    directory: Path

    @property
    def recipe_file(self) -> Path:
        return self.directory / "recipe.toml"

    @property
    def events_file(self) -> Path:
        return self.directory / "events.jsonl"

    @property
    def checkpoint_file(self) -> Path:
        return self.directory / "checkpoint.safetensors"

    @property
    def log_file(self) -> Path:
        return self.directory / "log.txt"

    @property
    def stop_file(self) -> Path:
        return self.directory / "stop"

    @property
    def _lock_file(self) -> Path:
        return self.directory / ".lock"

    def write_recipe(self, recipe: Recipe) -> None:
        self.directory.mkdir(parents=True, exist_ok=True)
        self.events_file.touch()  # Distinguishes a run's directory from one that holds a user's recipe.toml.
        with write_atomically(self.recipe_file) as temporary_path:
            temporary_path.write_text(serialize_recipe(recipe), encoding="utf-8")

    @contextmanager
    def acquire_lock(self) -> Iterator[None]:
        """Exclude other trainers from the directory. The operating system releases the lock if the process dies."""
        self.directory.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self._lock_file).acquire(timeout=2)
        except Timeout as error:
            raise HccrError(f"{self.directory}: this run is still active in another process") from error
        with lock:
            yield

    def is_running(self) -> bool:
        try:
            with FileLock(self._lock_file, timeout=0):
                return False
        except Timeout:
            return True

    def train(self, processes: int = 1) -> Iterator[Event]:
        """Run the trainer as a child process and yield its events. The child exits when this process does."""
        arguments = [*self._get_trainer_arguments(), "--stop-with-stdin"]
        if processes > 1:
            torchrun = ["-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
            arguments = [*torchrun, f"--nproc-per-node={processes}", *arguments]
        self._prepare_launch()
        events = EventReader(self.events_file)
        events.read_new_events()
        with self._spawn_python(arguments, stdin=subprocess.PIPE) as child:
            is_running = True
            while is_running:
                time.sleep(0.1)
                is_running = child.poll() is None
                yield from events.read_new_events()

    def start_detached(self) -> subprocess.Popen[bytes]:
        """Start or resume the trainer in a process that outlives this one."""
        self._prepare_launch()
        detached_flag = getattr(subprocess, "DETACHED_PROCESS", 0)
        return self._spawn_python(
            self._get_trainer_arguments(), stdin=subprocess.DEVNULL, start_new_session=True, creationflags=detached_flag
        )

    def request_stop(self) -> None:
        """Ask the trainer to save a checkpoint and exit."""
        self.stop_file.touch()

    def _get_trainer_arguments(self) -> list[str]:
        return ["-m", "hccr_desktop.trainer", str(self.directory)]

    def _prepare_launch(self) -> None:
        self.stop_file.unlink(missing_ok=True)
        if self.events_file.read_bytes()[-1:] not in (b"", b"\n"):  # A killed trainer left a truncated line.
            with self.events_file.open("ab") as events:
                events.write(b"\n")

    def _spawn_python(self, arguments: list[str], **options: Any) -> subprocess.Popen[bytes]:
        with self.log_file.open("ab") as log:
            # -P keeps the working directory, which may hold arbitrary Python files, off the child's sys.path.
            return subprocess.Popen([sys.executable, "-P", *arguments], stdout=log, stderr=log, **options)

    def record_event(self, event: Event) -> None:
        with self.events_file.open("a", encoding="utf-8") as events:
            events.write(serialize_event(event))


def make_run(name: str) -> Run:
    """Return a timestamped run in the app's data directory, without creating it."""
    return Run(get_data_directory() / "runs" / f"{name}-{time.strftime('%Y%m%d-%H%M%S')}")


def list_runs() -> list[Run]:
    """Return the runs in the app's data directory, newest first."""
    directories = [recipe.parent for recipe in (get_data_directory() / "runs").glob("*/recipe.toml")]
    return [
        Run(directory) for directory in sorted(directories, key=lambda directory: directory.name[-15:], reverse=True)
    ]
