"""The shipped architecture. It uses only operators that onnxruntime runs fast in int8: Conv, Relu, Add and Gemm."""

import torch
from torch import Tensor, nn

from hccr_desktop.runs.schema import Architecture

from . import register_architecture
from .layers import ConvNormAct, SequentialClassifier, build_conv_block


class ResidualBlock(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first = build_conv_block(width, width)
        self.second = build_conv_block(width, width, relu=False)

    def forward(self, inputs: Tensor) -> Tensor:
        outputs: Tensor = self.second(self.first(inputs)) + inputs
        return outputs.relu_()


class LearnedPooling(nn.Conv2d):
    """Global pooling with learned spatial weights: a depthwise convolution whose kernel size equals `input_size`."""

    def __init__(self, channels: int, input_size: int) -> None:
        super().__init__(channels, channels, input_size, groups=channels, bias=False)

    def forward(self, input: Tensor) -> Tensor:
        if not self.training:
            return super().forward(input)
        # Equivalent, with a much faster backward pass than the CPU's depthwise kernel.
        weight = self.weight.transpose(0, 1).to(input.dtype).contiguous(memory_format=torch.channels_last)
        return (input * weight).sum((2, 3), keepdim=True)


@register_architecture("swift")
class Swift(SequentialClassifier):
    """Four stride-2 stages, learned pooling, and a low-dimensional embedding that keeps the classifier small."""

    def __init__(self, architecture: Architecture, class_count: int) -> None:
        stem_width, stage2_width, stage3_width, stage4_width, pooled_width, embedding_width = architecture.widths
        stage2_block_count, stage3_block_count, stage4_block_count = architecture.blocks
        layers = (
            build_conv_block(1, stem_width, kernel=5, stride=2),
            build_conv_block(stem_width, stage2_width, stride=2),
            build_conv_block(stage2_width, stage2_width),
            *(ResidualBlock(stage2_width) for _ in range(stage2_block_count)),
            build_conv_block(stage2_width, stage3_width, stride=2),
            *(ResidualBlock(stage3_width) for _ in range(stage3_block_count)),
            build_conv_block(stage3_width, stage4_width, stride=2),
            *(ResidualBlock(stage4_width) for _ in range(stage4_block_count)),
            build_conv_block(stage4_width, pooled_width, kernel=1),
            ConvNormAct(LearnedPooling(pooled_width, -(-architecture.input_size // 16))),
            nn.Flatten(),
            ConvNormAct(nn.Linear(pooled_width, embedding_width, bias=False)),
        )
        super().__init__(layers, embedding_width, architecture.dropout, class_count)
