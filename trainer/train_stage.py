"""The train stage, which can train a teacher on the same batches as the network that learns from it."""

from pathlib import Path

from torch import Tensor

from hccr_desktop.models.archive import MODEL_SUFFIX
from hccr_desktop.runs.events import TeacherEvent

from .architectures import build_network, move_to_device
from .context import TrainingContext
from .data.batches import Batch
from .distillation import Teacher, blend_distillation_loss
from .export.conversion import load_model
from .export.stage import export_teacher
from .loop import Objective, run_phase
from .stages import register_stage
from .synthesis.scribbles import OUTLIER_LABEL


def get_teacher_path(context: TrainingContext) -> Path:
    return context.run.directory / f"{context.recipe.name}-teacher{MODEL_SUFFIX}"


@register_stage("train")
def run_train_stage(context: TrainingContext) -> None:
    if not context.recipe.distil.cotrain:
        run_phase(context, "train", Objective(context, context.recipe.train), keep_best=True)
    elif not context.is_finished("train"):
        run_phase(context, "train", _CotrainingObjective(context), keep_best=True)
        attach_cotrained_teacher(context)


def attach_cotrained_teacher(context: TrainingContext) -> None:
    """Make the model that the train stage wrote the frozen teacher of the later stages."""
    context.teacher = Teacher(
        load_model(get_teacher_path(context)), context.progress.labels, context.recipe.distil, context.hardware.device
    )


class _CotrainingObjective(Objective):
    """The teacher learns from the labels alone. Its forward pass also gives the student's soft targets."""

    def __init__(self, context: TrainingContext) -> None:
        super().__init__(context, context.recipe.train)
        self._context = context
        self.teacher_network = move_to_device(
            build_network(context.recipe.teacher, len(context.progress.labels)), context.hardware.device
        )
        if "teacher" in context.phase_state:
            self.teacher_network.load_state_dict(context.phase_state["teacher"])
        # These tensors share storage with the network, so every checkpoint has their current values.
        context.phase_state["teacher"] = self.teacher_network.state_dict()

    def forward(self, batch: Batch) -> Tensor:
        teacher_losses, teacher_logits = self.compute_label_losses(self.teacher_network, batch)
        losses, logits = self.compute_label_losses(self.network, batch)
        teacher_mask = batch.targets != OUTLIER_LABEL
        losses = blend_distillation_loss(losses, logits, teacher_logits, teacher_mask, self._context.recipe.distil)
        return (losses + teacher_losses).mean()

    def on_validation(self) -> None:
        top1, top5 = self._context.evaluate_network(self.teacher_network)
        self._context.record_event(
            TeacherEvent(event="teacher", step=self._context.progress.step, top1=top1, top5=top5)
        )

    def on_finish(self) -> None:
        if self._context.hardware.is_main_process:
            export_teacher(self._context, self.teacher_network, get_teacher_path(self._context))
