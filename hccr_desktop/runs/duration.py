"""Estimating a run's duration from the throughput that the trainer's probe measures."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from .schema import Recipe
from .workload import estimate_image_count

_STARTUP_SECONDS = 15


@dataclass(frozen=True)
class ProbeResult:
    gpu_name: str  # Empty if there is no usable GPU.
    missing_gpu_component: str  # "driver" or "build"; relevant only if `gpu_name` is empty.
    images_per_second: float
    decomposable_layer_count: int
    layer_count: int


def list_probe_arguments(recipe: Recipe) -> list[str]:
    """Return the probe's argument for each network that `recipe` trains: its own, then a co-trained teacher.

    An argument has only the keys that affect throughput, so it also serves as a cache key.
    """
    recipes = [recipe]
    if recipe.distil.cotrain:
        recipes.append(recipe.model_copy(update={"network": recipe.teacher, "start": ""}))
    return [
        variant.model_dump_json(include={"network": True, "start": True, "device": True, "train": {"batch_size"}})
        for variant in recipes
    ]


def parse_probe_output(stdout: str) -> ProbeResult:
    values = json.loads(stdout.splitlines()[-1])
    return ProbeResult(*(values[key] for key in ("gpu", "gpu_lacks", "images_per_second", "decomposable", "layers")))


def estimate_seconds(recipe: Recipe, results: Sequence[ProbeResult]) -> float:
    """`results` are in the order of `list_probe_arguments(recipe)`."""
    network, *teachers = results
    image_count = estimate_image_count(recipe, network.decomposable_layer_count, network.layer_count)
    teacher_seconds = sum(
        recipe.train.steps * recipe.train.batch_size / teacher.images_per_second for teacher in teachers
    )
    return _STARTUP_SECONDS + image_count / network.images_per_second + teacher_seconds
