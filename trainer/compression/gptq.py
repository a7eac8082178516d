"""Uniform quantization with GPTQ. For the same compressed size, it loses less accuracy than k-means codebooks."""

from functools import partial

import torch
from torch import Tensor, nn
from torch.nn.functional import kl_div, unfold

from ..architectures.layers import get_weighted_layers
from ..export.int8 import MAX_INT8_CODE

_BATCH_SIZE, _PATCHES_PER_BATCH, _PROBE_IMAGE_COUNT = 128, 1024, 1024
_PROBE_SPACING = 0.6
# Smaller layers add little to the file's size, so they get the finest step.
_MIN_WEIGHT_COUNT = 10_000


@torch.no_grad()
def quantize_uniformly(network: nn.Module, images: Tensor, spacing: float) -> dict[str, Tensor]:
    """Quantize the weights in place, and return each layer's step.

    `spacing` is the step of a layer of average sensitivity, in standard deviations of its weights. Layers with a higher
    sensitivity per weight get a finer step.
    """
    layers = get_weighted_layers(network.eval())
    hessians = _compute_hessians(network, images)
    probe_images = images[:_PROBE_IMAGE_COUNT]
    reference = _compute_log_probabilities(network, probe_images)

    steps: dict[str, Tensor] = {}

    def quantize_layer(name: str, relative_step: float) -> Tensor:
        weight = layers[name].weight
        steps[name] = torch.maximum(relative_step * weight.std(), weight.abs().max() / MAX_INT8_CODE)
        return round_with_gptq(weight, steps[name], hessians.get(name))

    sensitivities, sizes = {}, {name: layer.weight.numel() for name, layer in layers.items()}
    for name in (name for name in layers if sizes[name] >= _MIN_WEIGHT_COUNT):
        original = layers[name].weight.clone()
        layers[name].weight.copy_(quantize_layer(name, _PROBE_SPACING))
        sensitivities[name] = max(
            kl_div(
                _compute_log_probabilities(network, probe_images), reference, reduction="sum", log_target=True
            ).item(),
            1e-9,
        )
        layers[name].weight.copy_(original)
    # KL divergence grows with the square of the step and size falls with its logarithm, so the optimum gives every
    # weight the same divergence.
    mean_sensitivity = sum(sensitivities.values()) / max(sum(sizes[name] for name in sensitivities), 1)
    for name, layer in layers.items():
        scale = (
            min((mean_sensitivity * sizes[name] / sensitivities[name]) ** 0.5, 1.5) if name in sensitivities else 0.0
        )
        layer.weight.copy_(quantize_layer(name, spacing * scale))
    return steps


def round_with_gptq(weight: Tensor, step: Tensor, hessian: Tensor | None) -> Tensor:
    """Round by input column, compensating each error in the later columns (Frantar et al. 2022). Zeros stay zero."""
    if hessian is None:
        return (weight / step).round() * step
    identity = torch.eye(len(hessian), dtype=torch.float64, device=hessian.device)
    damped = hessian.double() + (0.01 * hessian.diagonal().mean() + 1e-9) * identity
    inverse_factor = torch.linalg.cholesky(torch.linalg.inv(damped), upper=True).float()
    codes = weight.flatten(1).T.contiguous() / step
    errors = torch.zeros_like(codes)
    for index, row in enumerate(codes):
        compensated = row - inverse_factor[:index, index] @ errors[:index]
        row.copy_(compensated.round().clamp(-MAX_INT8_CODE, MAX_INT8_CODE) * (row != 0))
        errors[index] = (compensated - row) / inverse_factor[index, index]
    return codes.T.reshape(weight.shape) * step


def _compute_hessians(network: nn.Module, images: Tensor) -> dict[str, Tensor]:
    """Return the sum of the outer products of each layer's inputs. Depthwise layers are omitted."""
    hessians: dict[str, Tensor] = {}
    generator = torch.Generator().manual_seed(0)

    def accumulate_hessian(name: str, layer: nn.Module, arguments: tuple[Tensor, ...]) -> None:
        rows = arguments[0]
        if isinstance(layer, nn.Conv2d):
            patches = unfold(rows, layer.kernel_size, padding=layer.padding, stride=layer.stride)  # type: ignore[arg-type]
            image_indices, patch_indices = (
                torch.randint(size, (_PATCHES_PER_BATCH,), generator=generator) for size in patches.shape[::2]
            )
            rows = patches[image_indices, :, patch_indices]
        hessians[name] = hessians.get(name, 0) + rows.T @ rows

    ungrouped_layers = {
        name: layer for name, layer in get_weighted_layers(network).items() if getattr(layer, "groups", 1) == 1
    }
    hooks = [
        layer.register_forward_pre_hook(partial(accumulate_hessian, name)) for name, layer in ungrouped_layers.items()
    ]
    for batch in images.split(_BATCH_SIZE):
        network(batch)
    for hook in hooks:
        hook.remove()
    return hessians


def _compute_log_probabilities(network: nn.Module, images: Tensor) -> Tensor:
    return torch.cat([network(batch) for batch in images.split(_BATCH_SIZE)]).log_softmax(1)
