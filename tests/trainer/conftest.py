import pytest

from hccr_desktop.runs.loading import load_recipe
from hccr_desktop.runs.run_directory import Run
from hccr_desktop.trainer.hardware import initialize_hardware
from hccr_desktop.trainer.pipeline import create_context

SHORT_RUN_OVERRIDES = {
    "network.widths": [8, 16, 16, 16, 16, 16, 16, 32],
    "data.characters": "一人口永和",
    "data.validation_samples": 96,
    "train.steps": 60,
    "gslre.layer_steps": 3,
    "gslre.steps": 4,
    "cra.ratio_step": 0.3,
    "adw.steps": 20,
    "adw.interval": 2,
    "share.steps": 4,
    "export.calibration_samples": 32,
    **{f"{stage}.batch_size": 32 for stage in ("train", "gslre", "adw", "share")},
}


@pytest.fixture
def make_recipe():
    """A factory of demo recipes that run in seconds. In its keyword arguments, __ stands for a dot."""

    def load_short_recipe(**overrides):
        dotted = {key.replace("__", "."): value for key, value in overrides.items()}
        return load_recipe("demo", SHORT_RUN_OVERRIDES | dotted)

    return load_short_recipe


@pytest.fixture
def make_context(make_recipe, tmp_path):
    """A factory of training contexts. Using a `run_name` again resumes that run."""

    def open_run(run_name="run", **overrides):
        run, recipe = Run(tmp_path / run_name), make_recipe(**overrides)
        run.write_recipe(recipe)
        return create_context(recipe, run, initialize_hardware("cpu"))

    return open_run
