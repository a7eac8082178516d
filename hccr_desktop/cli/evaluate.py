"""hccr evaluate"""

import json
from typing import Annotated

import typer

from ..datasets.readers import read_samples
from ..errors import HccrError
from ..evaluation.metrics import EvaluationResult, evaluate_recognizer, serialize_evaluation
from ..recognition.recognizer import Recognizer
from .console import CharsetOption, FailureReporter, JsonOption, ModelOption, iter_with_progress


def evaluate_model(
    data_paths: Annotated[
        list[str], typer.Argument(metavar="DATA...", help=".gnt or .pot files, CHAR/ directories, or zip archives.")
    ],
    model: ModelOption = None,
    charset: CharsetOption = "all",
    as_json: JsonOption = False,
) -> None:
    """Measures a model's top-k accuracy on labeled data."""
    recognizer, failures = Recognizer(model, charset), FailureReporter()
    samples = iter_with_progress(read_samples(data_paths, failures), "Evaluating")
    result = evaluate_recognizer(samples, recognizer, failures)
    if not result.sample_count and not result.skipped_count and not failures.exit_status:
        raise HccrError("DATA contains no samples")
    if as_json:
        print(json.dumps(serialize_evaluation(result), ensure_ascii=False))
    else:
        _print_result(result)
    raise typer.Exit(failures.exit_status)


def _print_result(result: EvaluationResult) -> None:
    print(f"{result.sample_count:,} samples; {result.skipped_count:,} more are outside the character set")
    if result.sample_count:
        print(f"top-1 {result.top1:.2%}   top-5 {result.top5:.2%}   top-10 {result.top10:.2%}")
    if len(result.top1_by_writer) > 1:
        writer, top1 = min(result.top1_by_writer.items(), key=lambda item: item[1])
        print(f"worst of {len(result.top1_by_writer)} writers: {writer}, {top1:.2%}")
    if result.confusions:
        confusions = (f"{label}→{prediction} {count}" for label, prediction, count in result.confusions)
        print("commonest errors:", "  ".join(confusions))
