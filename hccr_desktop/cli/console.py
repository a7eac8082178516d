"""Options, error output and progress bars that the commands share. Only results go to stdout."""

import sys
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from ..text.charsets import CHARSETS

if TYPE_CHECKING:
    from rich.progress import Progress

EXIT_PARTIAL_FAILURE = 1
EXIT_USAGE = 2

ModelOption = Annotated[str | None, typer.Option(help="A model's name or file. Default: the active model.")]
CharsetOption = Annotated[
    str, typer.Option(metavar="|".join(CHARSETS), help="Limit the candidates to this character set.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Write JSON.")]


def print_error(message: object) -> None:
    print(f"hccr: {message}", file=sys.stderr)


class FailureReporter:
    """Prints each failure that it is called with. `exit_status` is nonzero after the first."""

    def __init__(self) -> None:
        self.exit_status = 0

    def __call__(self, failure: object) -> None:
        print_error(failure)
        self.exit_status = EXIT_PARTIAL_FAILURE


def make_progress_display() -> Progress:
    from rich import console, progress  # Deferred: slow to import, and unused when stderr is a pipe.

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
    )
    stderr_console = console.Console(stderr=True)
    return progress.Progress(
        *columns, console=stderr_console, transient=True, redirect_stdout=False, disable=not stderr_console.is_terminal
    )


def iter_with_progress[Item](items: Iterable[Item], description: str) -> Iterator[Item]:
    if not sys.stderr.isatty():
        yield from items
        return
    with make_progress_display() as display:
        yield from display.track(items, description=description)
