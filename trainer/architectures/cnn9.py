"""The nine-layer network of Xiao et al. 2017."""

from torch import nn

from hccr_desktop.runs.schema import Architecture

from . import register_architecture
from .layers import ConvNormAct, SequentialClassifier

_POOLED_LAYER_INDICES = (0, 1, 2, 4, 6)


@register_architecture("cnn9")
class Cnn9(SequentialClassifier):
    def __init__(self, architecture: Architecture, class_count: int) -> None:
        *widths, hidden_width = architecture.widths
        layers: list[nn.Module] = []
        channels, feature_size = 1, architecture.input_size
        for index, width in enumerate(widths):
            layers.append(ConvNormAct(nn.Conv2d(channels, width, 3, padding=1, bias=False), nn.PReLU(width)))
            channels = width
            if index in _POOLED_LAYER_INDICES:
                layers.append(nn.MaxPool2d(3, 2, ceil_mode=True))
                feature_size //= 2
        layers += [
            nn.Flatten(),
            ConvNormAct(
                nn.Linear(channels * feature_size * feature_size, hidden_width, bias=False), nn.PReLU(hidden_width)
            ),
        ]
        super().__init__(layers, hidden_width, architecture.dropout, class_count)
