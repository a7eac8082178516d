"""Low-rank expansion: supervised by the labels (GSLRE) or, as its baseline, by each layer's own output (LSLRE)."""

import copy
from typing import Self

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn.functional import mse_loss

from hccr_desktop.errors import HccrError
from hccr_desktop.runs.schema import Gslre, Optimization

from ..architectures import build_network, move_to_device
from ..architectures.layers import ConvNormAct, LowRankConv2d, get_conv_norm_blocks, list_decomposable_blocks
from ..checkpoint import StageOutput
from ..context import TrainingContext
from ..data.batches import Batch
from ..loop import Objective, run_phase
from ..stages import register_stage


class GslreOutput(StageOutput):
    # By block name. Stored because `plan_ranks` does not list the blocks that are already decomposed.
    ranks: dict[str, int] | None = Field(default=None, alias="gslre ranks")


def plan_ranks(network: nn.Module, settings: Gslre) -> dict[str, int]:
    """Return the rank of each block to decompose: `settings.ranks`, or else K·C·N / ((C + N)·speed_up).

    K is the kernel size, and C and N are the input and output channel counts.
    """
    names = list_decomposable_blocks(network)
    if settings.ranks and len(settings.ranks) != len(names):
        raise HccrError(f"gslre.ranks has {len(settings.ranks)} ranks; expected {len(names)}, one for each KxK layer")
    ranks = {}
    for index, name in enumerate(names):
        outputs, inputs, kernel_size, _ = network.get_parameter(f"{name}.linear.weight").shape
        default_rank = max(int(kernel_size * inputs * outputs / ((inputs + outputs) * settings.speed_up)), 1)
        if rank := settings.ranks[index] if settings.ranks else default_rank:
            ranks[name] = min(rank, kernel_size * min(inputs, outputs))
    return ranks


@torch.no_grad()
def decompose_convolution(original: nn.Conv2d, rank: int) -> LowRankConv2d:
    """Return the best approximation of `original` with the given rank, by SVD."""
    outputs, inputs, height, width = original.weight.shape
    matrix = original.weight.permute(1, 2, 0, 3).reshape(inputs * height, outputs * width)
    left, singular_values, right = torch.linalg.svd(matrix, full_matrices=False)
    roots = singular_values[:rank, None].sqrt()
    factorized = LowRankConv2d(original, rank)
    vertical = (roots * left.T[:rank]).reshape(rank, inputs, height, 1)
    horizontal = (roots * right[:rank]).reshape(rank, outputs, 1, width).transpose(0, 1)
    factorized.load_state_dict({"0.weight": vertical, "1.weight": horizontal})
    return factorized


class _PartialObjective(Objective):
    """Trains only `trainable_modules`. The others keep their weights and their batch normalization statistics."""

    def __init__(self, context: TrainingContext, settings: Optimization, trainable_modules: list[nn.Module]) -> None:
        super().__init__(context, settings)
        self._trainable_modules = trainable_modules
        self.network.requires_grad_(False)
        for module in trainable_modules:
            module.requires_grad_(True)

    def train(self, mode: bool = True) -> Self:
        super().train(False)
        for module in self._trainable_modules:
            module.train(mode)
        return self


class _ReconstructionObjective(_PartialObjective):
    """Fits one decomposed layer to the output of the original layer on the same input."""

    def __init__(
        self, context: TrainingContext, settings: Optimization, block: ConvNormAct, original: nn.Module
    ) -> None:
        super().__init__(context, settings, [block.linear])
        self._block, self._original = block, original.requires_grad_(False)

    def forward(self, batch: Batch) -> Tensor:
        inputs: list[Tensor] = []
        with torch.no_grad(), self._block.register_forward_pre_hook(lambda _, arguments: inputs.append(arguments[0])):
            self.network(batch.images)
        expected: Tensor = self._original(inputs[0]).float()
        return mse_loss(self._block.linear(inputs[0]).float(), expected) / expected.square().mean()


def _check_settings(context: TrainingContext) -> None:
    plan_ranks(context.network, context.recipe.gslre)


@register_stage("gslre", _check_settings)
def run_gslre(context: TrainingContext) -> None:
    settings, progress = context.recipe.gslre, context.progress
    layer_settings = settings.model_copy(update={"steps": settings.layer_steps})
    output = progress.get_output(GslreOutput)
    if output.ranks is None:
        output.ranks = plan_ranks(context.network, settings)
    decomposed: list[nn.Module] = []
    for name, rank in output.ranks.items():
        block, phase = get_conv_norm_blocks(context.network)[name], f"gslre {name}"
        decomposed.append(block)
        if context.is_finished(phase):
            continue
        if isinstance(block.linear, nn.Conv2d):
            context.phase_state["whole"] = copy.deepcopy(block.linear.state_dict())
            block.linear = move_to_device(decompose_convolution(block.linear, rank), context.hardware.device)
            ranks = {**progress.architecture.ranks, name: rank}
            progress.architecture = progress.architecture.model_copy(update={"ranks": ranks})
        if settings.supervision == "global":
            run_phase(context, phase, _PartialObjective(context, layer_settings, list(decomposed)))
        else:
            run_phase(
                context,
                phase,
                _ReconstructionObjective(context, layer_settings, block, _load_original_layer(context, name)),
            )
    context.network.requires_grad_(True)
    run_phase(context, "gslre", Objective(context, settings))


def _load_original_layer(context: TrainingContext, name: str) -> nn.Module:
    """Rebuild the undecomposed layer from `phase_state`, which also works in a resumed phase."""
    undecomposed = context.progress.architecture.model_copy(update={"ranks": {}})
    original = get_conv_norm_blocks(build_network(undecomposed, len(context.progress.labels)))[name].linear
    original.load_state_dict(context.phase_state["whole"])
    return move_to_device(original, context.hardware.device)
