"""Connection redundancy analysis (CRA): the pruning ratio that each layer tolerates. Reconstructed from the paper."""

import torch
from pydantic import Field
from torch import Tensor

from hccr_desktop.runs.events import CraEvent

from ..architectures.layers import get_weighted_layers
from ..checkpoint import Progress, StageOutput
from ..context import TrainingContext
from ..stages import Chart, register_stage

type Curve = list[list[float]]  # Pairs of pruning ratio and top-1 drop in percentage points.

# A layer's sweep ends this many points of top-1 beyond the tolerance, from where accuracy does not recover.
_MAX_EXCESS_DROP = 3.0


class CraOutput(StageOutput):
    """Both fields are keyed by layer name."""

    curves: dict[str, Curve] = Field(default={}, alias="cra curves")
    ratios: dict[str, float] = Field(default={}, alias="cra ratios")


def mask_smallest_weights(weight: Tensor, count: int) -> Tensor:
    """Return a mask of exactly `count` weights, those of the smallest magnitude."""
    mask = torch.zeros(weight.numel(), dtype=torch.bool, device=weight.device)
    mask[weight.detach().abs().flatten().topk(count, largest=False, sorted=False).indices] = True
    return mask.view(weight.shape)


def find_max_pruning_ratio(curve: Curve, tolerance: float) -> float:
    """Return the largest ratio in `curve` whose drop is within `tolerance`."""
    return max(ratio for ratio, drop in curve if drop <= tolerance + 1e-9)


def _create_chart(progress: Progress) -> Chart:
    return Chart("cra curves", "Pruning ratio", "Top-1 drop, points", progress.get_output(CraOutput).curves)


@register_stage("cra", create_chart=_create_chart)
@torch.no_grad()
def run_cra(context: TrainingContext) -> None:
    """Prune each layer in turn and fill in CraOutput. The weights are restored afterwards."""
    settings, output = context.recipe.cra, context.progress.get_output(CraOutput)
    baseline_top1 = context.evaluate_network().top1
    layers = get_weighted_layers(context.network)
    for position, (name, layer) in enumerate(layers.items(), 1):
        if context.is_finished(f"cra {name}"):
            continue
        original = layer.weight.clone()
        curve: Curve = [[0.0, 0.0]]
        drop = 0.0
        while (
            ratio := round(len(curve) * settings.ratio_step, 6)
        ) < 1 and drop < settings.tolerance + _MAX_EXCESS_DROP:
            layer.weight.masked_fill_(mask_smallest_weights(original, round(ratio * original.numel())), 0)
            drop = 100 * (baseline_top1 - context.evaluate_network().top1)
            curve.append([ratio, drop])
        layer.weight.copy_(original)
        output.curves[name] = curve
        output.ratios[name] = ratio = find_max_pruning_ratio(curve, settings.tolerance)
        context.record_event(
            CraEvent(event="cra", layer=name, curve=curve, ratio=ratio, step=position, steps=len(layers))
        )
        context.finish_phase(f"cra {name}")
