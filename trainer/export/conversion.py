"""Conversion between a torch network and the members of a model file.

The ONNX member holds the weights, with batch normalization folded in. The state member holds every other tensor,
including the normalization's, which is enough to unfold the weights and continue training.
"""

import copy
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import onnx
import safetensors.torch
import torch
from onnx import numpy_helper
from torch import Tensor, nn

from hccr_desktop.arrays import GrayImage
from hccr_desktop.errors import ReadError, describe_cause
from hccr_desktop.models.archive import ONNX_MEMBER, STATE_MEMBER, read_manifest, read_member
from hccr_desktop.models.manifest import Manifest
from hccr_desktop.runs.schema import Architecture

from ..architectures import build_network
from ..architectures.layers import AUXILIARY_HEAD_PREFIX, LowRankConv2d, get_conv_norm_blocks, get_weighted_layers
from .int8 import compute_weight_scales, quantize_model
from .onnx_graph import build_onnx_graph


@dataclass(frozen=True)
class LoadedModel:
    network: nn.Module
    architecture: Architecture
    manifest: Manifest


@torch.no_grad()
def export_onnx(
    network: nn.Module, input_size: int, labels: Sequence[str], calibration_images: GrayImage | None = None
) -> bytes:
    """Return an int8 model if `calibration_images` is given, else a float32 one."""
    folded = copy.deepcopy(network).cpu().eval()
    layers = get_weighted_layers(folded)
    scales = {name: compute_weight_scales(layer.weight) for name, layer in layers.items()}
    for name, (factor, bias) in _compute_norm_affines(folded).items():
        layers[name].weight.mul_(_reshape_per_channel(factor, layers[name].weight))
        layers[name].bias = nn.Parameter(bias)
        scales[name] = scales[name] * factor.abs()
    for block in get_conv_norm_blocks(folded).values():
        block.norm = nn.Identity().eval()
    model = build_onnx_graph(folded, input_size)
    if calibration_images is not None:
        model = quantize_model(model, {f"{name}.weight": scale for name, scale in scales.items()}, calibration_images)
    onnx.helper.set_model_props(model, {"labels": json.dumps(labels, ensure_ascii=False)})
    content: bytes = model.SerializeToString()
    return content


def serialize_state(network: nn.Module) -> bytes:
    omitted = _get_omitted_tensors(network)
    state = {name: tensor.cpu().contiguous() for name, tensor in network.state_dict().items() if name not in omitted}
    return safetensors.torch.save(state)


@torch.no_grad()
def load_model(path: Path) -> LoadedModel:
    """Raise ReadError if a tensor is missing, unexpected or of the wrong shape."""
    manifest = read_manifest(path)
    graph, state = read_member(path, ONNX_MEMBER), read_member(path, STATE_MEMBER)
    try:
        architecture = Architecture.model_validate(manifest.architecture)
        network = build_network(architecture, len(manifest.labels))
        network.load_state_dict(_get_omitted_tensors(network) | safetensors.torch.load(state))
        initializers = {tensor.name: tensor for tensor in onnx.load_model_from_string(graph).graph.initializer}
        affines = _compute_norm_affines(network)
        for name, layer in get_weighted_layers(network).items():
            weight = _read_weight(initializers, f"{name}.weight")
            if weight.shape != layer.weight.shape:
                raise ValueError(f"{name}.weight must have shape {list(layer.weight.shape)}, got {list(weight.shape)}")
            if name in affines:
                weight = (weight / _reshape_per_channel(affines[name][0], weight)).nan_to_num(0, 0, 0)
            layer.weight.copy_(weight)
    except Exception as error:  # pydantic, safetensors, onnx and torch each raise their own types.
        raise ReadError(path, f"the trainer cannot load this model ({describe_cause(error)})") from error
    return LoadedModel(network.eval(), architecture, manifest)


def _get_omitted_tensors(network: nn.Module) -> dict[str, Tensor]:
    """Return the tensors that the state member omits: the weights in the ONNX member, and the auxiliary heads."""
    onnx_names = {f"{name}.weight" for name in get_weighted_layers(network)}
    state = network.state_dict()
    return {name: state[name] for name in state if name in onnx_names or name.startswith(AUXILIARY_HEAD_PREFIX)}


def _compute_norm_affines(network: nn.Module) -> dict[str, tuple[Tensor, Tensor]]:
    """Return the per-channel factor and bias of each batch normalization, by the name of the layer before it."""
    affines = {}
    for name, block in get_conv_norm_blocks(network).items():
        norm = block.norm
        assert isinstance(norm, nn.BatchNorm1d | nn.BatchNorm2d)
        assert norm.running_mean is not None and norm.running_var is not None
        factor = norm.weight / (norm.running_var + norm.eps).sqrt()
        layer_name = f"{name}.linear.1" if isinstance(block.linear, LowRankConv2d) else f"{name}.linear"
        affines[layer_name] = factor, norm.bias - factor * norm.running_mean
    return affines


def _reshape_per_channel(values: Tensor, weight: Tensor) -> Tensor:
    return values.reshape(-1, *[1] * (weight.dim() - 1))


def _read_weight(initializers: dict[str, onnx.TensorProto], name: str) -> Tensor:
    """Return the weight as float32, dequantized if it is stored as int8."""

    def read_tensor(key: str) -> Tensor:
        if initializers[key].data_location == onnx.TensorProto.EXTERNAL:
            raise ValueError(f"{key} refers to an external file")
        return torch.tensor(numpy_helper.to_array(initializers[key]))

    if name in initializers:
        return read_tensor(name)
    codes = read_tensor(f"{name}_quantized")
    return codes * _reshape_per_channel(read_tensor(f"{name}_scale"), codes)
