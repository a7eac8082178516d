"""The registry of the stages that precede export.

To add a stage, write a module in compression/ that uses `register_stage`, and add its name and its settings to
runs/schema.py, which cannot import torch.
"""

import pkgutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module

from . import compression
from .checkpoint import Progress
from .context import TrainingContext

type StageFunction = Callable[[TrainingContext], None]


@dataclass(frozen=True)
class Chart:
    """Line plots for the report, which stores them as STAGE.png."""

    title: str
    x_label: str
    y_label: str
    curves: Mapping[str, Sequence[Sequence[float]]]


@dataclass(frozen=True)
class Stage:
    run: StageFunction
    check_settings: StageFunction | None
    create_chart: Callable[[Progress], Chart] | None


_STAGES: dict[str, Stage] = {}


def register_stage(
    name: str, check_settings: StageFunction | None = None, create_chart: Callable[[Progress], Chart] | None = None
) -> Callable[[StageFunction], StageFunction]:
    """Register the decorated function, which must skip its finished phases when a run resumes.

    `check_settings` is called before the first stage of a new run, and raises HccrError if the stage would fail.
    """

    def register_function(function: StageFunction) -> StageFunction:
        _STAGES[name] = Stage(function, check_settings, create_chart)
        return function

    return register_function


def load_stages() -> Mapping[str, Stage]:
    """Import the modules that register stages, and return the stages by name."""
    import_module(".train_stage", __package__)
    for module in pkgutil.iter_modules(compression.__path__):
        import_module(f".{module.name}", compression.__name__)
    return _STAGES
