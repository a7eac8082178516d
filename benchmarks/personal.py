"""Measures the accuracy gain and the forgetting of the recipe `personal`. The resulting models must never be shipped.

python benchmarks/personal.py adapt RUNS WRITERS OTHERS    Adapts to each writer; a file's stem is its writer's ID.
python benchmarks/personal.py teach RUNS PEN OTHERS        Trains a small model on PEN, then adds 20 new classes.
"""

import argparse
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from papers import RECIPE_DIRECTORY, train_model

from hccr_desktop import Recognizer
from hccr_desktop.datasets.readers import read_samples
from hccr_desktop.datasets.sample_store import add_samples, get_store_path
from hccr_desktop.datasets.samples import Sample, Trajectory
from hccr_desktop.evaluation.metrics import evaluate_recognizer
from hccr_desktop.models.registry import find_model
from hccr_desktop.runs.loading import parse_override

ADAPTATION_SAMPLE_COUNT = 500


def fine_tune_model(
    run_directory: Path, pretrained_path: Path, samples: Sequence[Sample], overrides: dict[str, object]
) -> Recognizer:
    os.environ["HCCR_HOME"] = str(run_directory)
    add_samples(
        (sample.label, [stroke.tolist() for stroke in sample.ink.split_strokes()])
        if isinstance(sample.ink, Trajectory)
        else (sample.label, sample.load_image())
        for sample in samples
    )
    overrides = {"start": str(pretrained_path), "data.paths": [str(get_store_path())]} | overrides
    return Recognizer(train_model(run_directory, "personal", overrides))


def count_errors(samples: Sequence[Sample], recognizer: Recognizer) -> int:
    result = evaluate_recognizer(samples, recognizer, print)
    return len(samples) - round(result.top1 * result.sample_count)


def measure_writer_adaptation(
    runs_directory: Path, samples: list[Sample], other_samples: list[Sample], overrides: dict[str, object]
) -> None:
    base = Recognizer("base")
    samples = [sample for sample in samples if sample.label in base.labels]
    total_before, total_after, other_errors_before = 0, 0, count_errors(other_samples, base)
    for writer in sorted({sample.writer for sample in samples}):
        writer_samples = [sample for sample in samples if sample.writer == writer]
        shuffled = [writer_samples[index] for index in np.random.default_rng(0).permutation(len(writer_samples))]
        train_samples, test_samples = shuffled[:ADAPTATION_SAMPLE_COUNT], shuffled[ADAPTATION_SAMPLE_COUNT:]
        adapted = fine_tune_model(runs_directory / f"writer-{writer}", find_model("base"), train_samples, overrides)
        errors_before, errors_after = count_errors(test_samples, base), count_errors(test_samples, adapted)
        total_before, total_after = total_before + errors_before, total_after + errors_after
        top1_change = 100 * (other_errors_before - count_errors(other_samples, adapted)) / len(other_samples)
        print(
            f"  errors on {len(test_samples):,} held-out samples: {errors_before} to {errors_after}; "
            f"other writers {top1_change:+.2f} points"
        )
    print(f"pooled: {total_before} to {total_after} errors, {1 - total_after / total_before:.1%} fewer")


def measure_new_classes(
    runs_directory: Path, pen_directory: str, other_samples: list[Sample], overrides: dict[str, object]
) -> None:
    writer_paths = sorted(Path(pen_directory).iterdir())
    samples = [sample for sample in read_samples(writer_paths[:5], print) if "\u4e00" <= sample.label <= "\u9fff"]
    labels = np.random.default_rng(0).permutation(sorted({sample.label for sample in samples}))[:320].tolist()
    new_labels, old_labels = "".join(labels[:20]), "".join(labels[20:])
    pretraining_overrides = {
        "network": {"widths": [24, 40, 64, 96, 192, 128], "input_size": 48},
        "data.paths": [pen_directory],
        "data.classes": 0,
        "data.characters": old_labels,
        "train.steps": 1000,
        "export.int8": True,
    }
    pretrained_path = train_model(runs_directory / "small", RECIPE_DIRECTORY / "reduced.toml", pretraining_overrides)
    new_samples = [sample for sample in samples if sample.label in new_labels]
    extended = fine_tune_model(runs_directory / "extended", pretrained_path, new_samples, overrides)
    models = Recognizer(pretrained_path), extended
    for name, group_labels in (("new", new_labels), ("old", old_labels)):
        test_samples = [sample for sample in other_samples if sample.label in group_labels]
        top1_before, top1_after = (1 - count_errors(test_samples, model) / len(test_samples) for model in models)
        print(f"{name} classes, {len(test_samples):,} samples: {top1_before:.2%} to {top1_after:.2%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("experiment", choices=("adapt", "teach"))
    parser.add_argument("runs", type=Path)
    parser.add_argument("data")
    parser.add_argument("others", nargs="+", help="test samples by other writers")
    parser.add_argument("--set", action="append", default=[], help="overrides a recipe key")
    arguments = parser.parse_args()
    other_samples, overrides = list(read_samples(arguments.others, print)), dict(map(parse_override, arguments.set))
    if arguments.experiment == "adapt":
        samples = list(read_samples([arguments.data], print))
        measure_writer_adaptation(arguments.runs.absolute(), samples, other_samples, overrides)
    else:
        measure_new_classes(arguments.runs.absolute(), arguments.data, other_samples, overrides)


if __name__ == "__main__":
    main()
