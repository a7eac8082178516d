"""Worker processes that preprocess small images, which holds the GIL too much to scale over threads.

They are plain subprocesses: multiprocessing would re-import the user's main script in each of them.
"""

import logging
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from pathlib import Path
from queue import Empty, SimpleQueue

from ..imaging.preprocessor import Preprocessor
from .preparation import EncodedImage, PreparedImage, prepare_images

_LOGGER = logging.getLogger(__name__)
# A worker's startup costs about as much CPU time as preprocessing this many small images.
_IMAGES_BEFORE_STARTUP = 512
# Preprocessing is about a third of the work on an image. Inference, the rest, releases the GIL.
_THREADS_PER_WORKER = 3
_MAX_WORKERS = 8
# Batches are limited by file size, so only small images come this many at a time.
_MIN_SMALL_IMAGE_COUNT = 12


class WorkerPool:
    """Serves `threads` concurrent callers. A caller never waits for a worker: if none is idle, it does the work."""

    def __init__(self, preprocessor: Preprocessor, threads: int) -> None:
        self._preprocessor = preprocessor
        self._unstarted_count = min(threads // _THREADS_PER_WORKER, _MAX_WORKERS) if _can_run_modules() else 0
        self._image_count = 0
        self._lock = threading.Lock()
        self._in_process_lock = threading.Lock()
        self._workers: list[tuple[subprocess.Popen[bytes], threading.Thread]] = []
        self._idle_processes: SimpleQueue[subprocess.Popen[bytes]] = SimpleQueue()

    def prepare_images(self, images: Sequence[EncodedImage]) -> list[PreparedImage]:
        if not images:
            return []
        with self._lock:
            self._image_count += len(images)
            while self._unstarted_count and self._image_count > _IMAGES_BEFORE_STARTUP:
                self._unstarted_count -= 1
                self._start_worker()
        try:
            process = self._idle_processes.get_nowait()
        except Empty:
            # Two threads on small images would contend for the GIL. With the lock, one prepares while one infers.
            with self._in_process_lock if len(images) >= _MIN_SMALL_IMAGE_COUNT else nullcontext():
                return prepare_images(self._preprocessor, images)
        assert process.stdin and process.stdout
        try:
            pickle.dump((self._preprocessor, images), process.stdin)
            process.stdin.flush()
            prepared: list[PreparedImage] = pickle.load(process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            _LOGGER.info("Worker %d failed and is not used again: %r", process.pid, error)
            return prepare_images(self._preprocessor, images)
        self._idle_processes.put(process)
        return prepared

    def close(self) -> None:
        for process, startup_thread in self._workers:
            assert process.stdin and process.stdout
            process.kill()
            with suppress(OSError):  # Flushing a request to a dead worker fails.
                process.stdin.close()
            process.wait()
            startup_thread.join()
            process.stdout.close()

    def _start_worker(self) -> None:
        try:
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", "hccr_desktop.recognition.worker"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        except OSError as error:
            _LOGGER.info("Cannot start a worker: %r", error)
            return
        startup_thread = threading.Thread(target=self._wait_until_ready, args=[process], daemon=True)
        startup_thread.start()
        self._workers.append((process, startup_thread))

    def _wait_until_ready(self, process: subprocess.Popen[bytes]) -> None:
        assert process.stdout
        # Unbuffered, because a daemon thread that holds a buffer's lock can abort the interpreter at exit.
        if os.read(process.stdout.fileno(), 1):
            self._idle_processes.put(process)


def _can_run_modules() -> bool:
    """In another program that embeds or freezes Python, `sys.executable` is that program and would run it again."""
    return Path(sys.executable or "").name.lower().startswith(("python", "hccr"))
