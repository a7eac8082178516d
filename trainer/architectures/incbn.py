"""HCCR-IncBN, of Hou and Ni. The paper's table of branch widths is unavailable, so their ratios are reconstructed."""

import torch
from torch import Tensor, nn

from hccr_desktop.runs.schema import Architecture

from . import register_architecture
from .layers import ConvNormAct, SequentialClassifier, build_conv_block


class Inception(nn.Module):
    """Inception v2, in which two 3x3 convolutions replace the 5x5 one."""

    def __init__(self, in_channels: int, out_channels: int) -> None:
        super().__init__()
        eighth = out_channels // 8
        self.branches = nn.ModuleList(
            [
                build_conv_block(in_channels, out_channels - 6 * eighth, kernel=1),
                nn.Sequential(
                    build_conv_block(in_channels, 2 * eighth, kernel=1), build_conv_block(2 * eighth, 3 * eighth)
                ),
                nn.Sequential(
                    build_conv_block(in_channels, eighth, kernel=1),
                    build_conv_block(eighth, 2 * eighth),
                    build_conv_block(2 * eighth, 2 * eighth),
                ),
                nn.Sequential(nn.MaxPool2d(3, 1, 1), build_conv_block(in_channels, eighth, kernel=1)),
            ]
        )

    def forward(self, inputs: Tensor) -> Tensor:
        return torch.cat([branch(inputs) for branch in self.branches], dim=1)


@register_architecture("incbn")
class IncBn(SequentialClassifier):
    def __init__(self, architecture: Architecture, class_count: int) -> None:
        first_width, second_width, *inception_widths, bottleneck_width, hidden_width = architecture.widths
        layers = [
            build_conv_block(1, first_width),
            _build_pooling(),
            build_conv_block(first_width, second_width),
            _build_pooling(),
        ]
        channels = second_width
        for position, width in enumerate(inception_widths, 1):
            layers.append(Inception(channels, width))
            channels = width
            if position in (2, 4):
                layers.append(_build_pooling())
        feature_size = -(-architecture.input_size // 16)
        hidden_block = ConvNormAct(
            nn.Linear(bottleneck_width * feature_size * feature_size, hidden_width, bias=False), nn.ReLU()
        )
        layers += [build_conv_block(channels, bottleneck_width, kernel=1), nn.Flatten(), hidden_block]
        super().__init__(layers, hidden_width, architecture.dropout, class_count)


def _build_pooling() -> nn.Module:
    return nn.MaxPool2d(2, ceil_mode=True)
