"""The residual network of Zhang et al. 2017. The paper gives no widths, so its three stages are a reconstruction."""

import torch
from torch import Tensor, nn

from hccr_desktop.runs.schema import Architecture

from . import register_architecture
from .layers import build_conv_block

_BLOCKS_PER_STAGE = 6


class ScaledResidualBlock(nn.Module):
    """y = F(x) + a·x, where a is learned, or 1 in a plain block."""

    def __init__(self, in_channels: int, out_channels: int, stride: int, scaled: bool) -> None:
        super().__init__()
        self.residual = nn.Sequential(
            build_conv_block(in_channels, out_channels, stride=stride),
            build_conv_block(out_channels, out_channels, relu=False),
        )
        self.shortcut = (
            nn.Identity()
            if stride == 1
            else build_conv_block(in_channels, out_channels, kernel=1, stride=stride, relu=False)
        )
        self.scale = nn.Parameter(torch.ones(1)) if scaled else None

    def forward(self, inputs: Tensor) -> Tensor:
        shortcut = self.shortcut(inputs)
        if self.scale is not None:
            shortcut = shortcut * self.scale.to(shortcut.dtype)
        return torch.relu(self.residual(inputs) + shortcut)


@register_architecture("resnet")
class ResNet(nn.Module):
    def __init__(self, architecture: Architecture, class_count: int) -> None:
        super().__init__()

        def build_stage(in_channels: int, out_channels: int, stride: int) -> list[ScaledResidualBlock]:
            shapes = [(in_channels, out_channels, stride)] + [(out_channels, out_channels, 1)] * (_BLOCKS_PER_STAGE - 1)
            return [ScaledResidualBlock(*shape, architecture.scaled_shortcuts) for shape in shapes]

        fine, middle, coarse = architecture.widths
        stem = [build_conv_block(1, fine, kernel=7, stride=2), nn.MaxPool2d(3, 2, 1)]
        self.early = nn.Sequential(*stem, *build_stage(fine, fine, 1), *build_stage(fine, middle, 2))
        pooling = [nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Dropout(architecture.dropout)]
        self.late = nn.Sequential(*build_stage(middle, coarse, 2), *pooling)
        self.classifier = nn.Linear(coarse, class_count)
        self.auxiliary_classifier = nn.Linear(middle, class_count)

    def forward(self, images: Tensor) -> Tensor | tuple[Tensor, Tensor]:
        """In training, the auxiliary classifier's logits follow the main ones."""
        features = self.early(images)
        logits: Tensor = self.classifier(self.late(features))
        return (logits, self.auxiliary_classifier(features.mean((2, 3)))) if self.training else logits
