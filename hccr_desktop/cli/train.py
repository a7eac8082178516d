"""hccr train"""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal

import typer

from ..errors import HccrError
from ..runs.events import Event, FinalEvent, format_milestone, is_user_error
from .console import EXIT_PARTIAL_FAILURE, EXIT_USAGE, make_progress_display, print_error


def train(
    recipe: Annotated[str | None, typer.Argument(metavar="RECIPE", help="A TOML file, or a name from --list.")] = None,
    data: Annotated[list[str] | None, typer.Option(metavar="PATH", help="Labelled data, or a font.")] = None,
    validate: Annotated[list[str] | None, typer.Option(metavar="PATH", help="Held-out validation data.")] = None,
    start: Annotated[str | None, typer.Option("--from", metavar="MODEL", help="A model to start from.")] = None,
    device: Annotated[Literal["auto", "cpu", "cuda"] | None, typer.Option(help="Default: a GPU if found.")] = None,
    assignments: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Overrides a key.")
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="RUN", help="The run's directory.")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Resumes the run in --out.")] = False,
    processes: Annotated[int, typer.Option(min=1, help="One for each GPU, or for each core or two.")] = 1,
    prepare: Annotated[bool, typer.Option("--prepare", help="Only creates the run, for torchrun.")] = False,
    list_recipes: Annotated[bool, typer.Option("--list", help="Lists the bundled recipes.")] = False,
) -> None:
    """Train, compress and export a model. The last line of output is its path."""
    # Imported here because pydantic is slow to load, and the other commands do not need it.
    from ..extras import can_train, find_source_launcher
    from ..runs.creation import create_run
    from ..runs.loading import check_inputs, list_bundled_recipes, load_recipe, parse_override
    from ..runs.run_directory import Run

    if list_recipes:
        for name in list_bundled_recipes():
            print(f"{name:<14}{load_recipe(name).description}")
        return
    options = {"data.paths": data, "data.validation_paths": validate, "start": start, "device": device}
    overrides = {key: value for key, value in options.items() if value} | dict(map(parse_override, assignments or ()))
    if resume:
        if out is None or not Run(out).recipe_file.exists():
            raise HccrError("--resume needs --out with the directory of a run that was started")
        resolved = load_recipe(Run(out).recipe_file, overrides)
    elif recipe is None:
        raise HccrError("name a recipe; hccr train --list shows the bundled ones")
    else:
        resolved = load_recipe(recipe, overrides)
    check_inputs(resolved)
    if launcher := find_source_launcher():
        raise HccrError(f'this bundle cannot train; install Python 3.14, and run: python3 "{launcher}" train ...')
    if not (prepare or can_train()):
        raise HccrError(f"training needs the extra 'train'; run: {sys.executable} -m hccr_desktop.extras train")

    run = create_run(resolved, out, resume)
    if prepare:
        print(run.directory)
        return
    print(f"The run is in {run.directory}", file=sys.stderr)
    final_event = _display_events(run.train(processes))
    if final_event and final_event["event"] == "done":
        print(final_event["model"])
    elif final_event and final_event["event"] == "error" and is_user_error(final_event["code"]):
        print_error(final_event["message"])
        raise typer.Exit(EXIT_USAGE)
    else:
        cause = "on request" if final_event else "the process was killed, possibly for lack of memory"
        if final_event and final_event["event"] == "error":
            cause = final_event["message"]
        print_error(f"training stopped: {cause}. See {run.log_file}; add --out {run.directory} --resume to continue")
        raise typer.Exit(EXIT_PARTIAL_FAILURE)


def _display_events(events: Iterable[Event]) -> FinalEvent | None:
    """Return the event that ended the run, or None if the process died without one."""
    final_event: FinalEvent | None = None
    with make_progress_display() as display:
        task = display.add_task("Reading the data", total=None)
        for event in events:
            if event["event"] == "done" or event["event"] == "error" or event["event"] == "stopped":
                final_event = final_event or event
            elif event["event"] == "step" or event["event"] == "cra":
                description = _PROGRESS_TEMPLATES[event["event"]].format(**event)
                display.update(task, description=description, completed=event["step"], total=event["steps"])
            elif line := format_milestone(event):
                print(line, file=sys.stderr)
    return final_event


_PROGRESS_TEMPLATES = {"step": "{phase}: loss {loss:.2f}, {images_per_second:,} images/s", "cra": "cra {layer}"}
