"""Weight sharing: each layer's non-zero weights take their values from a small codebook."""

import torch
from torch import Tensor, nn

from ..architectures.layers import get_weighted_layers
from ..context import TrainingContext
from ..export.int8 import MAX_INT8_CODE
from ..loop import Objective, run_phase
from ..stages import register_stage
from .gptq import quantize_uniformly

_GPTQ_SAMPLE_COUNT = 4096
_LATENT_STATE_GROUPS = "latent", "step", "pruned"


def cluster_weights(weight: Tensor, cluster_count: int) -> Tensor:
    """Return `weight` with each value replaced by its nearest k-means centroid. Zeros stay zero."""
    values = weight[weight != 0].double().sort().values
    if len(values.unique_consecutive()) <= cluster_count:
        return weight
    sums = torch.cat([values.new_zeros(1), values.cumsum(0)])
    # Linear initialization keeps centroids for the rare large weights, which matter most.
    centroids = torch.linspace(
        values[0].item(), values[-1].item(), cluster_count, dtype=values.dtype, device=values.device
    )
    for _ in range(30):
        split_indices = torch.searchsorted(values, (centroids[1:] + centroids[:-1]) / 2)
        bounds = torch.cat([split_indices.new_zeros(1), split_indices, split_indices.new_full((1,), len(values))])
        centroids = torch.where(bounds.diff() > 0, sums[bounds].diff() / bounds.diff(), centroids)
    nearest = torch.bucketize(weight.double().contiguous(), (centroids[1:] + centroids[:-1]) / 2)
    return torch.where(weight == 0, weight, centroids[nearest].to(weight.dtype))


class _CodebookObjective(Objective):
    """Fine-tunes the centroids: after each step, the weights of a cluster are set to their mean."""

    def __init__(self, context: TrainingContext) -> None:
        super().__init__(context, context.recipe.share)
        self._groups = []
        for layer in get_weighted_layers(context.network).values():
            values, cluster_indices, counts = layer.weight.detach().unique(return_inverse=True, return_counts=True)
            self._groups.append((layer.weight, cluster_indices, (values != 0) / counts))

    def on_after_step(self, completed_steps: int) -> None:
        for weight, cluster_indices, inverse_counts in self._groups:
            sums = torch.zeros_like(inverse_counts, dtype=torch.float64)
            sums.index_add_(0, cluster_indices.flatten(), weight.flatten().double())
            weight.copy_((sums * inverse_counts)[cluster_indices])


class _StraightThroughObjective(Objective):
    """Quantization-aware training: gradients at the rounded weights update full-precision latent weights."""

    def __init__(self, context: TrainingContext) -> None:
        settings = context.recipe.share
        # Weight decay would change the ratio of the weights to their fixed step, and so the file's size.
        changes = {"steps": settings.latent_steps, "rate": settings.latent_rate, "weight_decay": 0.0}
        super().__init__(context, settings.model_copy(update=changes))
        self._weights = {name: layer.weight for name, layer in get_weighted_layers(context.network).items()}
        for group in _LATENT_STATE_GROUPS:
            context.phase_state[group] = {
                name: tensor.to(context.hardware.device) for name, tensor in context.phase_state[group].items()
            }
        self._latent, self._steps, self._is_pruned = (context.phase_state[group] for group in _LATENT_STATE_GROUPS)

    @torch.no_grad()
    def on_before_step(self) -> None:
        super().on_before_step()
        for name, weight in self._weights.items():
            weight.copy_(self._latent[name])
            if weight.grad is not None:
                weight.grad.masked_fill_(self._is_pruned[name], 0)

    def on_after_step(self, completed_steps: int) -> None:
        for name, weight in self._weights.items():
            self._latent[name].copy_(weight.masked_fill_(self._is_pruned[name], 0))
            weight.div_(self._steps[name]).round_().clamp_(-MAX_INT8_CODE, MAX_INT8_CODE).mul_(self._steps[name])


@register_stage("share")
def run_share(context: TrainingContext) -> None:
    (_apply_uniform_codebooks if context.recipe.share.spacing else _apply_kmeans_codebooks)(context)


def _apply_uniform_codebooks(context: TrainingContext) -> None:
    """Quantize, run any quantization-aware steps, then fine-tune the other parameters with the weights frozen."""
    if context.is_finished("share"):
        return
    settings = context.recipe.share
    weights = {name: layer.weight for name, layer in get_weighted_layers(context.network).items()}
    if context.progress.step == 0 and not context.is_finished("share latent"):
        is_pruned = {name: weight == 0 for name, weight in weights.items()}
        images = context.hardware.to_normalized_input(context.sample_training_batch(_GPTQ_SAMPLE_COUNT, seed=3).images)
        steps = quantize_uniformly(context.network, images, settings.spacing)
        if settings.latent_steps:
            latent = {name: weight.detach().clone() for name, weight in weights.items()}
            context.phase_state = dict(zip(_LATENT_STATE_GROUPS, (latent, steps, is_pruned), strict=True))
    if settings.latent_steps and not context.is_finished("share latent"):
        run_phase(context, "share latent", _StraightThroughObjective(context))
    for weight in weights.values():
        weight.requires_grad_(False)
    run_phase(context, "share", Objective(context, context.recipe.share))
    context.network.requires_grad_(True)


def _apply_kmeans_codebooks(context: TrainingContext) -> None:
    settings = context.recipe.share
    layers = get_weighted_layers(context.network).values()
    if not context.is_finished("share"):
        with torch.no_grad():
            for layer in layers:
                bits = settings.convolution_bits if isinstance(layer, nn.Conv2d) else settings.linear_bits
                layer.weight.copy_(cluster_weights(layer.weight, 2**bits - 1))
        run_phase(context, "share", _CodebookObjective(context))
    with torch.no_grad():
        # Round the centroids to the int8 grid here, so that export does not change them.
        for layer in layers:
            step = layer.weight.abs().max().clamp(min=1e-12) / MAX_INT8_CODE
            layer.weight.copy_((layer.weight / step).round() * step)
