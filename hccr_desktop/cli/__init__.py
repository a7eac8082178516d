"""The hccr command."""

import io
import sys
import warnings

import typer

from ..errors import HccrError, format_error
from . import bench, evaluate, models, recognize, train
from .console import EXIT_USAGE, print_error

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.command("recognize")(recognize.recognize_files)
app.command("evaluate")(evaluate.evaluate_model)
app.command("bench")(bench.benchmark_model)
app.add_typer(models.app, name="models")
app.command()(train.train)


@app.callback(invoke_without_command=True)
def _open_window(context: typer.Context) -> None:
    """Recognizes handwritten Chinese characters. With no command, opens the app."""
    if context.invoked_subcommand is None:
        try:
            from ..ui.application import run  # Deferred: Qt is slow to import, and no command needs it.
        except ImportError as error:
            raise HccrError(f"the window needs a library that this system lacks: {error}") from error
        raise typer.Exit(run())


def main() -> None:
    # On Windows, a pipe defaults to the legacy code page, which may be unable to encode hanzi.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    # Pillow's warnings about damaged and oversized files would duplicate the error lines for those files.
    warnings.filterwarnings("ignore", module="PIL")
    try:
        app(prog_name="hccr")
    except (HccrError, OSError) as error:
        print_error(format_error(error))
        sys.exit(EXIT_USAGE)
