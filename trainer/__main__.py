"""The trainer's process: python -m hccr_desktop.trainer RUN, on its own or under torchrun."""

import argparse
import logging
import os
import sys
import threading
from contextlib import nullcontext, suppress
from pathlib import Path

from hccr_desktop.errors import HccrError, format_error
from hccr_desktop.runs.events import ErrorEvent, get_error_code, is_user_error
from hccr_desktop.runs.loading import check_inputs, load_recipe
from hccr_desktop.runs.run_directory import Run, StopRequested

_logger = logging.getLogger(__name__)


def main() -> int:
    parser = argparse.ArgumentParser(description="Runs or resumes the recipe in a run's directory.")
    parser.add_argument("run", type=Path)
    parser.add_argument("--stop-with-stdin", action="store_true", help="stop once standard input is closed")
    arguments = parser.parse_args()
    if arguments.stop_with_stdin:
        threading.Thread(target=_exit_on_stdin_close, daemon=True).start()
    logging.basicConfig(format="%(message)s")  # To stderr, which the launcher redirects to log.txt.
    run = Run(arguments.run)
    try:
        with run.acquire_lock() if os.environ.get("RANK", "0") == "0" else nullcontext():
            return _train_and_record(run)
    except HccrError as error:  # Another process holds the lock, so this one must not write events.
        _logger.error("%s", error)
        return 1


def _train_and_record(run: Run) -> int:
    try:
        _run_pipeline(run)
    except Exception as error:
        code = get_error_code(error)
        with suppress(OSError):  # The disk may be full.
            run.record_event(ErrorEvent(event="error", code=code, message=format_error(error)))
        _logger.error("%s", error, exc_info=not is_user_error(code))
        return 1
    return 0


def _run_pipeline(run: Run) -> None:
    recipe = load_recipe(run.recipe_file)
    check_inputs(recipe)
    # torch takes seconds to import, so the input checks come first.
    from .hardware import initialize_hardware
    from .pipeline import create_context, run_stages

    hardware = initialize_hardware(recipe.device)
    context = create_context(recipe, run, hardware)
    try:
        with suppress(StopRequested):
            run_stages(context)
    finally:
        context.close_replay_buffer()
    hardware.destroy_process_group()
    if not hardware.is_main_process:
        # torch's threads sometimes abort interpreter shutdown, and torchrun would then kill rank 0 during export.
        os._exit(0)


def _exit_on_stdin_close() -> None:
    """Exiting at any moment is safe, because files are written atomically."""
    if sys.platform == "win32":
        # A blocking read of the pipe would also block the import of libraries that access stdin.
        import _winapi
        import msvcrt
        import time

        with suppress(OSError):
            while True:
                _winapi.PeekNamedPipe(msvcrt.get_osfhandle(0))
                time.sleep(0.5)
    else:
        os.read(0, 1)
    os._exit(1)


if __name__ == "__main__":
    sys.exit(main())
