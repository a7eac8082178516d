"""Multiply-add counts and latency of a network."""

import copy
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from hccr_desktop.evaluation.latency import summarize_latency, time_calls
from hccr_desktop.models.session import open_session, run_session

from .architectures.layers import get_weighted_layers


class MultiplyAdds(NamedTuple):
    dense: int
    non_zero: int


@torch.no_grad()
def count_multiply_adds(network: nn.Module, input_size: int) -> MultiplyAdds:
    """Count the multiply-adds of the convolutions and linear layers for one image."""
    counts = []

    def count_layer(layer: nn.Module, inputs: object, output: Tensor) -> None:
        weight = layer.get_parameter("weight")
        position_count = output[0, 0].numel()
        counts.append((position_count * weight.numel(), position_count * int(weight.count_nonzero())))

    network_copy = copy.deepcopy(network).cpu().eval()
    for layer in get_weighted_layers(network_copy).values():
        layer.register_forward_hook(count_layer)
    network_copy(torch.zeros(1, 1, input_size, input_size))
    return MultiplyAdds(*map(sum, zip(*counts, strict=True)))


def measure_latency_ms(onnx: bytes, input_size: int) -> float:
    """Return the median latency for one image on one CPU thread."""
    session = open_session(onnx)
    image = np.random.default_rng(0).integers(0, 256, (1, input_size, input_size), np.uint8)
    return summarize_latency(time_calls(lambda: run_session(session, image), 40)).median_ms
