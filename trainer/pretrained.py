"""Initialization from a pretrained model, with new classifier rows for the characters that it lacks."""

import numpy as np
import torch
from torch import Tensor, nn

from .data.batches import render_plain_images
from .data.dataset import PackedDataset
from .export.conversion import LoadedModel

_MAX_EXAMPLES = 8


@torch.no_grad()
def initialize_from_pretrained(
    network: nn.Module, pretrained: LoadedModel, samples: PackedDataset, handicap: float
) -> None:
    """The labels of `pretrained` must be a prefix of the network's."""
    state = network.state_dict()
    for name, tensor in pretrained.network.state_dict().items():
        (state[name][: len(tensor)] if tensor.dim() else state[name]).copy_(tensor)
    known_count = len(pretrained.manifest.labels)
    weight, bias = state["classifier.weight"], state["classifier.bias"]
    if len(weight) == known_count:
        return
    # Weight imprinting: a new row points along its class's mean embedding, so it works from the first step.
    mean_norm = weight[:known_count].norm(dim=1).mean()
    for label in range(known_count, len(weight)):
        example_rows = np.flatnonzero(samples.targets == label)[:_MAX_EXAMPLES].tolist()
        if example_rows:
            images = torch.from_numpy(
                render_plain_images(samples, example_rows, pretrained.architecture.input_size)[:, None]
            )
            direction = _compute_embeddings(pretrained.network, images / 255).mean(0)
            weight[label] = weight[:known_count].mean(0) + mean_norm * direction / direction.norm().clamp(min=1e-9)
            bias[label] = bias[:known_count].mean() - handicap


def _compute_embeddings(network: nn.Module, images: Tensor) -> Tensor:
    embeddings: list[Tensor] = []
    with network.get_submodule("classifier").register_forward_pre_hook(lambda _, inputs: embeddings.append(inputs[0])):
        network(images)
    return embeddings[0]
