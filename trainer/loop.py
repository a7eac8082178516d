"""The training loop. A stage customizes it with an Objective."""

import time
import zlib
from collections.abc import Iterator

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn.functional import nll_loss
from torch.nn.parallel import DistributedDataParallel

from hccr_desktop.errors import HccrError
from hccr_desktop.runs.events import StepEvent, ValidationEvent
from hccr_desktop.runs.schema import Optimization

from .architectures.layers import get_conv_norm_blocks
from .checkpoint import StageOutput
from .context import TrainingContext
from .data.batches import AugmentedBatchDataset, Batch, create_loader
from .optimizers import create_optimizers, create_scheduler, restore_optimizer_state, serialize_optimizer_state
from .synthesis.scribbles import OUTLIER_LABEL

_CHECKPOINT_INTERVAL_SECONDS = 60.0
_REPORT_INTERVAL_SECONDS = 2.0


class BestValidation(StageOutput):
    top1: float = Field(default=0.0, alias="train best")
    validations_since: int = Field(default=0, alias="train since best")


class Objective(nn.Module):
    """Cross-entropy on the labels, blended with the distillation loss if there is a teacher."""

    def __init__(self, context: TrainingContext, settings: Optimization) -> None:
        super().__init__()
        self.network = context.network
        self.settings = settings
        self._teacher = context.teacher
        self._logit_adjustments = context.logit_adjustments

    def forward(self, batch: Batch) -> Tensor:
        """Return the mean loss. `batch` is on the device, with images from 0 to 1."""
        losses, logits = self.compute_label_losses(self.network, batch)
        return (losses if self._teacher is None else self._teacher.compute_losses(losses, logits, batch)).mean()

    def compute_label_losses(self, network: nn.Module, batch: Batch) -> tuple[Tensor, Tensor]:
        """Return each sample's cross-entropy, summed over the network's heads, and the main head's logits.

        Labels are smoothed toward their group's class prior. A non-character's target is that prior alone.
        """
        output = network(batch.images)
        heads = output if isinstance(output, tuple) else (output,)
        if self._teacher is not None:
            heads = tuple(map(self._teacher.offset_new_classes, heads))
        adjustments = self._logit_adjustments[batch.groups]
        priors = self._logit_adjustments.softmax(1)[batch.groups]
        smoothing = torch.where(batch.targets == OUTLIER_LABEL, 1.0, self.settings.label_smoothing)
        losses = []
        for logits in heads:
            log_probabilities = (logits.float() + adjustments).log_softmax(1)
            target_losses = nll_loss(log_probabilities, batch.targets, ignore_index=OUTLIER_LABEL, reduction="none")
            losses.append(torch.lerp(target_losses, -(priors * log_probabilities).sum(1), smoothing))
        return torch.stack(losses).sum(0), heads[0]

    def enter_training_mode(self) -> None:
        self.train()
        for block in get_conv_norm_blocks(self.network).values() if self.settings.fixed_statistics else ():
            block.norm.eval()

    def on_before_step(self) -> None:
        """Hook for modifying the gradients."""
        if self._teacher is not None:
            self._teacher.freeze_known_classes(self.network.get_submodule("classifier"))

    def on_after_step(self, completed_steps: int) -> None:
        """Hook for projecting the weights onto a constraint."""

    def on_validation(self) -> None:
        """Called after the network is validated."""

    def on_finish(self) -> None:
        """Called after the last step, before the checkpoint marks the phase as finished."""


def run_phase(context: TrainingContext, phase: str, objective: Objective, keep_best: bool = False) -> None:
    """Run `phase` from the step in the checkpoint. Its name seeds the batches.

    With `keep_best`, end on the weights with the best validation accuracy, and stop early by `settings.patience`. Only
    one phase of a run may use it.
    """
    if context.is_finished(phase):
        return
    hardware, settings, progress = context.hardware, objective.settings, context.progress
    seed = zlib.crc32(f"{context.recipe.seed} {phase}".encode())
    optimizers = create_optimizers(objective, settings, hardware.matrix_precision)
    schedulers = [create_scheduler(optimizer, settings, progress.step) for optimizer in optimizers]
    for index, optimizer in enumerate(optimizers):
        restore_optimizer_state(optimizer, context.phase_state.get(f"optimiser{index}", {}))
    scaler = torch.amp.GradScaler(hardware.device.type, enabled=hardware.precision == torch.float16)
    module = objective if hardware.world_size == 1 else DistributedDataParallel(objective)
    compute_loss = torch.compile(module, dynamic=False) if settings.compile and hardware.is_gpu else module

    objective.enter_training_mode()
    last_report_time = last_save_time = time.monotonic()
    losses = []
    for images, *labels in _generate_batches(context, settings, seed):
        torch.manual_seed(seed + progress.step * hardware.world_size + hardware.rank)  # For dropout.
        with hardware.autocast():
            loss = compute_loss(Batch(hardware.to_normalized_input(images), *map(hardware.to_device, labels)))
        scaler.scale(loss).backward()
        objective.on_before_step()
        for optimizer in optimizers:
            scaler.step(optimizer)
        scaler.update()
        for scheduler in schedulers:
            scheduler.step()
        objective.zero_grad()
        progress.step += 1
        with torch.no_grad():
            objective.on_after_step(progress.step)
        losses.append(loss.detach())

        is_last_step = progress.step == settings.steps
        should_validate = is_last_step or progress.step % settings.validate_every == 0
        should_stop = not is_last_step and context.is_stop_requested()
        if should_validate or should_stop or time.monotonic() - last_report_time > _REPORT_INTERVAL_SECONDS:
            _record_step(context, phase, settings, losses, time.monotonic() - last_report_time)
            if should_validate:
                validations_since_best = _validate_network(context, phase, keep_best)
                objective.on_validation()
                if validations_since_best >= settings.patience > 0:
                    break
                objective.enter_training_mode()
            # Save only after `_record_step`, which has checked that the loss is finite.
            if should_stop or (time.monotonic() - last_save_time > _CHECKPOINT_INTERVAL_SECONDS and not is_last_step):
                for index, optimizer in enumerate(optimizers):
                    context.phase_state[f"optimiser{index}"] = serialize_optimizer_state(optimizer)
                context.save_checkpoint()
                last_save_time = time.monotonic()
            if should_stop:
                context.stop_if_requested()
            last_report_time, losses = time.monotonic(), []
    if "best" in context.phase_state:
        context.network.load_state_dict(context.phase_state["best"])
    objective.on_finish()
    context.finish_phase(phase)


def _generate_batches(context: TrainingContext, settings: Optimization, seed: int) -> Iterator[Batch]:
    """Yield this process's part of the batch for each remaining step."""
    hardware, data, size = context.hardware, context.recipe.data, context.input_size
    steps = range(context.progress.step, settings.steps)
    if data.replay_samples and hardware.is_gpu:
        for _ in steps:
            yield context.get_replay_buffer(seed).sample_batch(settings.batch_size // hardware.world_size)
    else:
        batches = AugmentedBatchDataset(
            context.corpus, data, size, settings.batch_size, seed, hardware.rank, hardware.world_size, context.hardness
        )
        yield from create_loader(batches, steps, hardware.worker_count, pin_memory=hardware.is_gpu)


def _record_step(
    context: TrainingContext, phase: str, settings: Optimization, losses: list[Tensor], elapsed_seconds: float
) -> None:
    loss = torch.stack(losses).mean()
    if not loss.isfinite():
        raise HccrError(f"the loss is {loss.item()} at step {context.progress.step} of {phase}; lower the rate")
    event = StepEvent(
        event="step",
        phase=phase,
        step=context.progress.step,
        steps=settings.steps,
        batch_size=settings.batch_size,
        loss=round(loss.item(), 4),
        images_per_second=round(len(losses) * settings.batch_size / max(elapsed_seconds, 1e-3)),
    )
    context.record_event(event)


def _validate_network(context: TrainingContext, phase: str, keep_best: bool) -> int:
    """Return the number of validations since the best one, or 0 without `keep_best`."""
    top1, top5 = context.evaluate_network()
    context.record_event(
        ValidationEvent(event="validation", phase=phase, step=context.progress.step, top1=top1, top5=top5)
    )
    if not keep_best:
        return 0
    best = context.progress.get_output(BestValidation)
    best.validations_since += 1
    if top1 >= best.top1:
        best.top1, best.validations_since = top1, 0
        context.phase_state["best"] = {name: tensor.clone() for name, tensor in context.network.state_dict().items()}
    return best.validations_since
