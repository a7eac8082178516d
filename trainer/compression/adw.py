"""Adaptive drop-weight (ADW): pruning by a threshold that rises during training. The schedule is reconstructed."""

import torch
from pydantic import Field
from torch import Tensor

from hccr_desktop.errors import HccrError
from hccr_desktop.runs.events import AdwEvent
from hccr_desktop.runs.schema import Adw

from ..architectures.layers import get_weighted_layers
from ..checkpoint import Progress, StageOutput
from ..context import TrainingContext
from ..loop import Objective, run_phase
from ..stages import Chart, register_stage
from .cra import CraOutput, mask_smallest_weights
from .gslre import plan_ranks


class AdwOutput(StageOutput):
    # Pairs of step and threshold, by layer name.
    thresholds: dict[str, list[tuple[int, float]]] = Field(default={}, alias="adw thresholds")


def expand_ratios(settings: Adw, layer_count: int) -> list[float]:
    """Return a pruning ratio for each layer."""
    if len(settings.ratios) not in (1, layer_count):
        raise HccrError(
            f"adw.ratios has {len(settings.ratios)} ratios; expected 1, or one for each of {layer_count} layers"
        )
    return settings.ratios * (layer_count // len(settings.ratios))


class _PruningObjective(Objective):
    """The masks are derived from the zeros in the weights, so the checkpoint does not store them."""

    def __init__(self, context: TrainingContext, ratios: dict[str, float]) -> None:
        settings = context.recipe.adw
        super().__init__(context, settings)
        self._context, self._interval = context, settings.interval
        layers = get_weighted_layers(context.network)
        self._ratios = {name: ratio for name, ratio in ratios.items() if ratio > 0}
        self._weights = {name: layers[name].weight for name in self._ratios}
        self._masks = {name: weight == 0 for name, weight in self._weights.items()}
        self._freeze_step = 0 if settings.threshold == "fixed" else int(settings.pruning_share * settings.steps)
        if self._freeze_step == 0 and context.progress.step == 0:
            self._prune_layers(0, ramp_fraction=1.0)

    def on_before_step(self) -> None:
        super().on_before_step()
        # Muon orthogonalizes a layer's whole gradient, so pruned weights' gradients would alter the others' updates.
        for name, weight in self._weights.items():
            if weight.grad is not None:
                weight.grad.masked_fill_(self._masks[name], 0)

    def on_after_step(self, completed_steps: int) -> None:
        self._apply_masks()
        if completed_steps == self._freeze_step or (
            completed_steps < self._freeze_step and completed_steps % self._interval == 0
        ):
            self._prune_layers(completed_steps, completed_steps / self._freeze_step)

    @torch.no_grad()
    def _prune_layers(self, step: int, ramp_fraction: float) -> None:
        history = self._context.progress.get_output(AdwOutput).thresholds
        for name, weight in self._weights.items():
            self._masks[name] |= mask_smallest_weights(
                weight, round(ramp_fraction * self._ratios[name] * weight.numel())
            )
        # One transfer for all layers: each would be a host sync.
        maxima = [(weight.abs() * self._masks[name]).max() for name, weight in self._weights.items()]
        for name, threshold in zip(self._weights, torch.stack(maxima).tolist() if maxima else (), strict=True):
            points = history.setdefault(name, [(0, 0.0)])
            points.append((step, max(threshold, points[-1][1])))
        self._apply_masks()
        if ramp_fraction == 1 or step % (10 * self._interval) == 0:
            thresholds = {name: points[-1][1] for name, points in history.items()}
            sparsity = {name: _compute_sparsity(mask) for name, mask in self._masks.items()}
            self._context.record_event(AdwEvent(event="adw", step=step, thresholds=thresholds, sparsity=sparsity))

    def _apply_masks(self) -> None:
        for name, weight in self._weights.items():
            weight.masked_fill_(self._masks[name], 0)


def _compute_sparsity(mask: Tensor) -> float:
    return round(int(mask.count_nonzero()) / mask.numel(), 4)


def _check_settings(context: TrainingContext) -> None:
    if context.recipe.adw.ratios:
        # GSLRE runs first, and splits each layer that it decomposes in two.
        split_count = len(plan_ranks(context.network, context.recipe.gslre)) if "gslre" in context.recipe.stages else 0
        expand_ratios(context.recipe.adw, len(get_weighted_layers(context.network)) + split_count)


def _create_chart(progress: Progress) -> Chart:
    return Chart("adw thresholds", "Step", "Threshold", progress.get_output(AdwOutput).thresholds)


@register_stage("adw", _check_settings, _create_chart)
def run_adw(context: TrainingContext) -> None:
    if context.is_finished("adw"):
        return
    names, settings = list(get_weighted_layers(context.network)), context.recipe.adw
    if settings.ratios:
        ratios = dict(zip(names, expand_ratios(settings, len(names)), strict=True))
    else:
        ratios = context.progress.get_output(CraOutput).ratios
    run_phase(context, "adw", _PruningObjective(context, ratios))
