"""Optimizers, their learning-rate schedules and their checkpoint state."""

import math
from collections.abc import Iterable
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LambdaLR, LRScheduler

from hccr_desktop.runs.schema import Optimization

from .checkpoint import Tensors

_ADAM_TO_MUON_RATE_RATIO = 0.2
# A rare class is in one batch of dozens. With a small beta2 or eps, Adam would amplify the tiny gradients of the other
# batches, and drive the class's logit down.
_ADAM_FOR_RARE_CLASSES = {"betas": (0.9, 0.999), "eps": 1e-4}
_NEWTON_SCHULZ_COEFFICIENTS = (3.4445, -4.7750, 2.0315)


class Muon(Optimizer):
    """Momentum, orthogonalized for each layer. torch.optim.Muon accepts only matrices, not convolution kernels."""

    def __init__(self, weights: Iterable[Tensor], lr: float, weight_decay: float, dtype: torch.dtype) -> None:
        super().__init__(weights, {"lr": lr, "weight_decay": weight_decay})
        self._dtype = dtype

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            # Layers of one shape are orthogonalized together, which halves the kernel launches on a GPU.
            for shape in dict.fromkeys(weight.shape for weight in group["params"]):
                weights = [weight for weight in group["params"] if weight.shape == shape]
                directions = torch.stack([self._update_momentum(weight) for weight in weights])
                updates = _orthogonalize_matrices(directions.to(self._dtype).flatten(2))
                for weight, update in zip(weights, updates, strict=True):
                    weight.mul_(1 - group["lr"] * group["weight_decay"])
                    weight.sub_(update.reshape(shape), alpha=group["lr"])

    def _update_momentum(self, weight: Tensor) -> Tensor:
        """Return the Nesterov direction."""
        state = self.state[weight]
        if "momentum" not in state:
            state["momentum"] = torch.zeros_like(weight)
        assert weight.grad is not None
        return weight.grad.lerp(state["momentum"].lerp_(weight.grad, 0.05), 0.95)


def _orthogonalize_matrices(matrices: Tensor) -> Tensor:
    row_count, column_count = matrices.shape[1:]
    if row_count > column_count:
        return _orthogonalize_matrices(matrices.mT).mT * float((row_count / column_count) ** 0.5)
    a, b, c = _NEWTON_SCHULZ_COEFFICIENTS
    matrices = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    for _ in range(5):
        gram = matrices @ matrices.mT
        matrices = torch.baddbmm(matrices, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), matrices, beta=a)
    return matrices


def create_optimizers(network: nn.Module, settings: Optimization, dtype: torch.dtype) -> list[Optimizer]:
    """Return optimizers for the trainable parameters. Vectors, such as biases, get no weight decay."""
    trainable = [(name, weight) for name, weight in network.named_parameters() if weight.requires_grad]
    is_muon = settings.optimiser == "muon"
    muon_weights = [
        weight for name, weight in trainable if is_muon and weight.dim() > 1 and _is_hidden_layer(name, weight)
    ]
    other_weights = [(name, weight) for name, weight in trainable if all(weight is not other for other in muon_weights)]
    groups = [
        {
            "params": [
                weight
                for name, weight in other_weights
                if (weight.dim() > 1, "classifier" in name) == (has_decay, is_output)
            ],
            "weight_decay": settings.weight_decay * has_decay,
            **(_ADAM_FOR_RARE_CLASSES if is_muon and is_output else {}),
        }
        for has_decay in (True, False)
        for is_output in (False, True)
    ]
    if settings.optimiser == "sgd":
        return [torch.optim.SGD(groups, settings.rate, momentum=0.9, fused=True)]
    if settings.optimiser == "adam":
        return [torch.optim.Adam(groups, settings.rate, fused=True)]
    adam = torch.optim.AdamW(groups, settings.rate * _ADAM_TO_MUON_RATE_RATIO, betas=(0.9, 0.99), fused=True)
    return [adam, Muon(muon_weights, settings.rate, settings.weight_decay, dtype)] if muon_weights else [adam]


def _is_hidden_layer(name: str, weight: Tensor) -> bool:
    """False for the first layer, depthwise layers and classifiers, which train better with Adam."""
    return weight.shape[1] > 1 and "classifier" not in name


def create_scheduler(optimizer: Optimizer, settings: Optimization, completed_steps: int = 0) -> LRScheduler:
    """Return a scheduler positioned after `completed_steps`. The current rates of `optimizer` are the peak rates."""
    for group in optimizer.param_groups:
        group.setdefault("initial_lr", group["lr"])
    # The schedule is a closed-form function of the step, so a checkpoint needs no scheduler state.
    return LambdaLR(optimizer, partial(_compute_rate_factor, settings), last_epoch=completed_steps - 1)


def _compute_rate_factor(settings: Optimization, step: int) -> float:
    """Return the fraction of the peak learning rate at `step`, counted from 0."""
    warmup = min((step + 1) / min(100, 1 + settings.steps // 20), 1.0)
    if settings.schedule == "steps":
        return warmup * 0.1 ** (step // settings.tenfold_every)
    if settings.schedule == "exponential":
        return warmup * math.pow(0.1, step / settings.tenfold_every)
    final_factor = min(settings.last_rate / settings.rate, 1.0)
    decay = min((1 - step / max(settings.steps, 1)) / (1 - settings.hold), 1.0)
    return warmup * (final_factor + (1 - final_factor) * decay)


def serialize_optimizer_state(optimizer: Optimizer) -> Tensors:
    state = optimizer.state_dict()["state"]
    return {f"{index}.{name}": tensor for index, slots in state.items() for name, tensor in slots.items()}


def restore_optimizer_state(optimizer: Optimizer, state: Tensors) -> None:
    weights = [weight for group in optimizer.param_groups for weight in group["params"]]
    for key, tensor in state.items():
        index, name = key.split(".")
        weight = weights[int(index)]
        # Fused optimizers iterate over raw memory, so a state tensor needs the memory format of its weight.
        restored = torch.empty_like(weight).copy_(tensor) if tensor.dim() else tensor.to(weight.device)
        optimizer.state[weight][name] = restored
