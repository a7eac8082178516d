"""Measures this machine for a recipe: python -m hccr_desktop.trainer.probe RECIPE_AS_JSON

Prints JSON with the GPU's name, or the reason that there is none, and the throughput of a few training steps.
"""

import json
import sys
import time

import torch
from torch.nn.functional import cross_entropy

from hccr_desktop.errors import HccrError
from hccr_desktop.models.registry import find_model
from hccr_desktop.runs.schema import Recipe

from .architectures import build_network, move_to_device
from .architectures.layers import get_weighted_layers, list_decomposable_blocks
from .export.conversion import load_model
from .hardware import get_gpu_unavailable_reason, initialize_hardware
from .optimizers import create_optimizers

_SECONDS_PER_GENERATED_SAMPLE = 0.0003


def probe_environment(recipe: Recipe) -> dict[str, object]:
    hardware = initialize_hardware("cpu" if get_gpu_unavailable_reason() else recipe.device)
    architecture = load_model(find_model(recipe.start)).architecture if recipe.start else recipe.network
    network = move_to_device(build_network(architecture, 3755), hardware.device)
    optimizers = create_optimizers(network, recipe.train, hardware.matrix_precision)
    batch_size = recipe.train.batch_size if hardware.device.type == "cuda" else min(recipe.train.batch_size, 128)
    images = hardware.to_normalized_input(
        torch.randint(256, (batch_size, 1, architecture.input_size, architecture.input_size))
    )
    durations: list[float] = []
    while len(durations) < 2 or (sum(durations) < 1 and len(durations) < 20):
        start = time.perf_counter()
        with hardware.autocast():
            output = network(images)
            logits = output[0] if isinstance(output, tuple) else output
            loss = cross_entropy(logits, torch.zeros(batch_size, dtype=torch.long, device=hardware.device))
        loss.backward()
        for optimizer in optimizers:
            optimizer.step()
        loss.item()  # Waits for the GPU.
        durations.append(time.perf_counter() - start)
    training_seconds, generation_seconds = (
        min(durations) / batch_size,
        _SECONDS_PER_GENERATED_SAMPLE / max(hardware.worker_count, 1),
    )
    return {
        "gpu": "" if get_gpu_unavailable_reason() else torch.cuda.get_device_name(),
        "gpu_lacks": "driver" if torch.version.cuda else "build",
        "images_per_second": 1
        / (
            max(training_seconds, generation_seconds)
            if hardware.worker_count
            else training_seconds + generation_seconds
        ),
        "decomposable": len(list_decomposable_blocks(network)),
        "layers": len(get_weighted_layers(network)),
    }


if __name__ == "__main__":
    try:
        print(json.dumps(probe_environment(Recipe.model_validate_json(sys.argv[1]))))
    except HccrError as error:
        sys.exit(str(error))
