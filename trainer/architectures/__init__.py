"""The network architectures. Each maps images to logits through a last layer named `classifier`.

To add one, write a module here that uses `register_architecture`, and add its kind and its number of widths to
runs/schema.py, which cannot import torch.
"""

import pkgutil
from collections.abc import Callable, Mapping
from importlib import import_module

import torch
from torch import nn

from hccr_desktop.runs.schema import Architecture

from .layers import LowRankConv2d, get_conv_norm_blocks

_ARCHITECTURES: dict[str, type[nn.Module]] = {}


def register_architecture[Network: nn.Module](kind: str) -> Callable[[type[Network]], type[Network]]:
    """Register the decorated class, whose constructor takes an Architecture and a class count."""

    def register_class(network_class: type[Network]) -> type[Network]:
        _ARCHITECTURES[kind] = network_class
        return network_class

    return register_class


def load_architectures() -> Mapping[str, type[nn.Module]]:
    """Import this package's modules, and return the network classes by kind."""
    for module in pkgutil.iter_modules(__path__):
        import_module(f".{module.name}", __name__)
    return _ARCHITECTURES


def build_network(architecture: Architecture, class_count: int) -> nn.Module:
    network = load_architectures()[architecture.kind](architecture, class_count)
    for name, block in get_conv_norm_blocks(network).items():
        if name in architecture.ranks and isinstance(block.linear, nn.Conv2d):
            block.linear = LowRankConv2d(block.linear, architecture.ranks[name])
    return network


def move_to_device(network: nn.Module, device: torch.device) -> nn.Module:
    """Move `network` in place, and convert it to the channels-last memory format, which trains fastest."""
    moved: nn.Module = network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    return moved
