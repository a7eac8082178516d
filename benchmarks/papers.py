"""Compares the papers' methods with their baselines, at a scale that trains on two CPU cores.

python benchmarks/papers.py compression|shortcuts|full-size RUNS --data PEN --score DEV...
python benchmarks/papers.py mnist RUNS --data OUTPUT_OF_PREPARE_EXTRAS

Finished runs in RUNS are reused, and unfinished runs are resumed.
"""

import argparse
import json
import time
from dataclasses import dataclass
from pathlib import Path

from hccr_desktop import Recognizer
from hccr_desktop.datasets.readers import read_samples
from hccr_desktop.evaluation.metrics import evaluate_recognizer
from hccr_desktop.runs.loading import load_recipe
from hccr_desktop.runs.run_directory import Run

RECIPE_DIRECTORY = Path(__file__).parent / "recipes"
# The fraction of pruned weights in each layer of the model that the paper's authors released.
PAPER_SPARSITY = [0, 0.631, 0.573, 0.664, 0.581, 0.647, 0.624, 0.604, 0.609, 0.6, 0.647, 0.661, 0.63, 0.858, 0.649]


def train_model(run_directory: Path, recipe: str | Path, overrides: dict[str, object]) -> Path:
    run, model_path, start = Run(run_directory), run_directory / "model.hccr", time.perf_counter()
    if not model_path.exists():
        run.write_recipe(load_recipe(recipe, {"name": "model"} | overrides))
        if [event["event"] for event in run.train()][-1:] != ["done"]:
            raise SystemExit(f"run {run_directory.name} failed; see {run.log_file}")
        print(f"({run_directory.name} took {time.perf_counter() - start:.0f} s)", flush=True)
    return model_path


@dataclass
class Experiment:
    runs_directory: Path
    train_paths: list[str]
    test_paths: list[str]
    recipe: str | Path = RECIPE_DIRECTORY / "reduced.toml"

    def run_trial(self, name: str, stages: str, start: str = "", **overrides: object) -> str:
        """Train, print the last stage's metrics and return the model's path. The keyword `a__b` overrides `a.b`."""
        recipe_overrides: dict[str, object] = {
            "stages": [*stages.split(), "export"],
            "start": start,
            "data.paths": self.train_paths,
        }
        recipe_overrides |= {key.replace("__", "."): value for key, value in overrides.items()}
        model_path = train_model(self.runs_directory / name, self.recipe, recipe_overrides)
        metrics = json.loads((model_path.parent / "report.json").read_text())["stages"][-1]
        result = evaluate_recognizer(read_samples(self.test_paths, print), Recognizer(model_path), print)
        print(
            f"{name:22} validation {metrics['top1']:.2%}, top-5 {metrics['top5']:.2%}  "
            f"test {result.top1:.2%} of {result.sample_count}  {metrics['dense'] / 1e6:.2f} M dense  "
            f"{metrics['non_zero'] / 1e6:.2f} M non-zero  {metrics['bytes']:,} bytes",
            flush=True,
        )
        return str(model_path)


def compare_compression(experiment: Experiment) -> None:
    run_trial = experiment.run_trial
    baseline = run_trial("baseline", "train")
    low_rank_models = {}
    for name, supervision in (("lslre", "local"), ("gslre", "global")):
        layerwise_model = run_trial(f"{name}-layers", "gslre", baseline, gslre__supervision=supervision, gslre__steps=0)
        low_rank_models[name] = run_trial(name, "gslre", layerwise_model)
    gslre_model = low_rank_models["gslre"]
    run_trial("fixed", "adw", gslre_model, adw__ratios=PAPER_SPARSITY, adw__threshold="fixed")
    pruned_model = run_trial("adw", "adw", gslre_model, adw__ratios=PAPER_SPARSITY)
    run_trial("adw-early", "adw", gslre_model, adw__ratios=PAPER_SPARSITY, adw__pruning_share=0.25)
    run_trial("pipeline", "share", pruned_model, export__int8=True)
    run_trial("pipeline-cra", "cra adw share", gslre_model, export__int8=True)


def compare_shortcuts(experiment: Experiment) -> None:
    for name in ("plain", "scaled"):
        network = {"kind": "resnet", "input_size": 48, "widths": [16, 32, 64], "scaled_shortcuts": name == "scaled"}
        experiment.run_trial(name, "train", network=network, train__steps=1000)


def profile_full_size(experiment: Experiment) -> None:
    """Measure the size and operation count of the paper's network. Accuracy is meaningless: each stage runs 4 steps."""
    experiment.recipe = "paper-cnn9"
    overrides: dict[str, object] = {"data__validation_samples": 32, "export__calibration_samples": 32}
    for stage in ("train", "gslre", "adw", "share"):
        overrides |= {f"{stage}__steps": 4, f"{stage}__batch_size": 16}
    overrides |= {"gslre__layer_steps": 1, "cra__ratio_step": 0.5, "train__rate": 0.01, "adw__ratios": PAPER_SPARSITY}
    experiment.run_trial("full-size", "train gslre cra adw share", "", **overrides)
    print((experiment.runs_directory / "full-size" / "report.md").read_text())


def train_mnist(experiment: Experiment) -> None:
    data_directory = Path(experiment.train_paths[0])
    train_paths, test_paths = ([str(data_directory / f"mnist-{split}.gnt")] for split in ("train", "t10k"))
    recipe = RECIPE_DIRECTORY / "mnist.toml"
    Experiment(experiment.runs_directory, train_paths, test_paths, recipe).run_trial("mnist", "train")


if __name__ == "__main__":
    experiments = {
        "compression": compare_compression,
        "shortcuts": compare_shortcuts,
        "full-size": profile_full_size,
        "mnist": train_mnist,
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("experiment", choices=experiments)
    parser.add_argument("runs", type=Path)
    parser.add_argument("--data", nargs="+", required=True)
    parser.add_argument("--score", nargs="+", default=[])
    arguments = parser.parse_args()
    arguments.runs.mkdir(parents=True, exist_ok=True)
    experiments[arguments.experiment](Experiment(arguments.runs, arguments.data, arguments.score))
