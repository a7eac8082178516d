"""The building blocks of all architectures, which export and compression rely on.

Attribute names of modules are tensor names in model files and checkpoints, and must not change.
"""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

# Heads with this name prefix are used only in training, and are not exported.
AUXILIARY_HEAD_PREFIX = "auxiliary_classifier"


class LowRankConv2d(nn.Sequential):
    """A KxK convolution factorized into Kx1 and 1xK, with `rank` intermediate channels."""

    def __init__(self, convolution: nn.Conv2d, rank: int) -> None:
        (height, width), (stride_y, stride_x) = convolution.kernel_size, convolution.stride
        super().__init__(
            nn.Conv2d(convolution.in_channels, rank, (height, 1), (stride_y, 1), (height // 2, 0), bias=False),
            nn.Conv2d(rank, convolution.out_channels, (1, width), (1, stride_x), (0, width // 2), bias=False),
        )


class ConvNormAct(nn.Module):
    """A convolution or linear layer, batch normalization and an activation. Export folds the first two together."""

    def __init__(self, linear: nn.Conv2d | nn.Linear, activation: nn.Module | None = None) -> None:
        super().__init__()
        self.linear: nn.Module = linear
        norm = nn.BatchNorm2d if isinstance(linear, nn.Conv2d) else nn.BatchNorm1d
        self.norm: nn.Module = norm(linear.weight.shape[0])
        self.activation = activation or nn.Identity()

    def forward(self, inputs: Tensor) -> Tensor:
        pre_norm = self.linear(inputs)
        if self.training and pre_norm.dim() == 4:
            # torch cannot infer channels-last from a one-channel input, and the default format trains 20% slower.
            pre_norm = pre_norm.contiguous(memory_format=torch.channels_last)
        outputs: Tensor = self.activation(self.norm(pre_norm))
        return outputs


class SequentialClassifier(nn.Module):
    """A sequence of layers, followed by dropout and a linear classifier."""

    def __init__(self, layers: Iterable[nn.Module], width: int, dropout: float, class_count: int) -> None:
        super().__init__()
        self.features = nn.Sequential(*layers, nn.Dropout(dropout))
        self.classifier = nn.Linear(width, class_count)

    def forward(self, images: Tensor) -> Tensor:
        logits: Tensor = self.classifier(self.features(images))
        return logits


def build_conv_block(
    in_channels: int, out_channels: int, kernel: int = 3, stride: int = 1, relu: bool = True
) -> ConvNormAct:
    convolution = nn.Conv2d(in_channels, out_channels, kernel, stride, kernel // 2, bias=False)
    return ConvNormAct(convolution, nn.ReLU(inplace=True) if relu else None)


def get_weighted_layers(network: nn.Module) -> dict[str, nn.Conv2d | nn.Linear]:
    """Return the convolutions and linear layers of the exported network, in order."""
    modules = network.named_modules()
    return {
        name: module
        for name, module in modules
        if isinstance(module, nn.Conv2d | nn.Linear) and not name.startswith(AUXILIARY_HEAD_PREFIX)
    }


def get_conv_norm_blocks(network: nn.Module) -> dict[str, ConvNormAct]:
    return {name: module for name, module in network.named_modules() if isinstance(module, ConvNormAct)}


def list_decomposable_blocks(network: nn.Module) -> list[str]:
    """Return the names of the blocks with an undecomposed KxK convolution, K > 1, over several input channels."""
    return [
        name
        for name, block in get_conv_norm_blocks(network).items()
        if isinstance(block.linear, nn.Conv2d) and block.linear.weight.shape[1] > 1 and block.linear.kernel_size[0] > 1
    ]
