"""hccr recognize"""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated

import typer

from ..batch import exporters
from ..batch.pipeline import list_inputs, recognize_batch
from ..batch.results import BatchOptions, Layout, Result
from ..batch.source_images import check_output_is_not_input
from ..errors import HccrError
from ..layout.reading_order import ReadingOrder
from ..recognition.recognizer import Recognizer
from .console import CharsetOption, FailureReporter, ModelOption, iter_with_progress


def recognize_files(
    paths: Annotated[list[str], typer.Argument(metavar="PATH...", help="Images, PDFs, zip archives or directories.")],
    model: ModelOption = None,
    charset: CharsetOption = "all",
    top: Annotated[int | None, typer.Option(min=1, help="Candidates per result. Default: 1 in text, else 10.")] = None,
    layout: Annotated[Layout, typer.Option(help="One character per image, or pages of characters.")] = "character",
    order: Annotated[ReadingOrder, typer.Option(help="A sheet's reading order. Columns run right to left.")] = "rows",
    export_format: Annotated[
        exporters.ExportFormat | None, typer.Option("--format", help="Default: from FILE's suffix, or text.")
    ] = None,
    output_path: Annotated[
        Path | None, typer.Option("-o", "--output", metavar="FILE", help="Write to FILE instead of stdout.")
    ] = None,
) -> None:
    """Recognizes scanned characters, or whole sheets."""
    formats_by_suffix = {suffix: name for name, suffix in exporters.EXPORT_SUFFIXES.items()}
    export_format = export_format or formats_by_suffix.get(output_path.suffix.lower() if output_path else "", "text")
    if export_format == "xlsx" and output_path is None:
        raise HccrError("--format xlsx cannot write to stdout; add -o FILE.xlsx")
    options = BatchOptions(layout, order, top or (1 if export_format == "text" else 10))
    recognizer = Recognizer(model, charset)
    input_files = list_inputs(paths)
    failures = FailureReporter()
    # Results printed to a terminal already show the progress.
    prints_to_terminal = output_path is None and sys.stdout.isatty()
    tracked_files = input_files if prints_to_terminal else iter_with_progress(input_files, "Reading")
    results = _report_failures(recognize_batch(tracked_files, recognizer, options), failures)
    if output_path is None:
        exporters.write_results(results, export_format, options, sys.stdout.buffer)
    else:
        check_output_is_not_input(output_path, input_files)
        exporters.save_results(results, export_format, options, output_path)
    raise typer.Exit(failures.exit_status)


def _report_failures(results: Iterable[Result], failures: FailureReporter) -> Iterator[Result]:
    """Yield `results` unchanged, and pass each error to `failures`."""
    for result in results:
        if result.message:
            failures(f"{result.location}: {result.message}")
        yield result
