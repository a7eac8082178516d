"""Knowledge distillation."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate, kl_div, log_softmax

from hccr_desktop.errors import HccrError
from hccr_desktop.runs.schema import Distillation

from .architectures import move_to_device
from .data.batches import Batch
from .export.conversion import LoadedModel
from .synthesis.scribbles import OUTLIER_LABEL


def blend_distillation_loss(
    label_losses: Tensor, logits: Tensor, teacher_logits: Tensor, teacher_mask: Tensor, settings: Distillation
) -> Tensor:
    """Return a loss for each sample. Where `teacher_mask` is false, it is the label loss alone."""
    temperature = settings.temperature
    teacher_probabilities = (teacher_logits.detach().float() / temperature).softmax(1)
    divergence = kl_div(log_softmax(logits.float() / temperature, 1), teacher_probabilities, reduction="none").sum(1)
    return torch.lerp(label_losses.float(), divergence * temperature**2, settings.weight * teacher_mask)


class Teacher:
    """A frozen model. It teaches the classes that both models have, and is ignored on samples of the others."""

    def __init__(self, model: LoadedModel, labels: Sequence[str], settings: Distillation, device: torch.device) -> None:
        teacher_indices = {label: index for index, label in enumerate(model.manifest.labels)}
        self._is_known = torch.tensor([label in teacher_indices for label in labels], device=device)
        if self._is_known.sum() < 2:
            raise HccrError(f"the teacher {settings.teacher} knows fewer than two of the characters being trained")
        self._teacher_indices = torch.tensor([teacher_indices.get(label, 0) for label in labels], device=device)
        self._network = move_to_device(model.network, device).eval()
        self._input_size = model.architecture.input_size
        self._settings = settings

    def offset_new_classes(self, logits: Tensor) -> Tensor:
        """Adding `handicap` to new classes' logits lowers their learned bias, which offsets their oversampling."""
        return logits + self._settings.handicap * ~self._is_known if self._settings.handicap else logits

    def freeze_known_classes(self, classifier: nn.Module) -> None:
        """With `preserve`, zero the known classes' gradients, or the few that have samples would gain on the rest."""
        for weight in classifier.parameters() if self._settings.preserve else ():
            if weight.grad is not None:
                weight.grad.masked_fill_(self._is_known.reshape(-1, *[1] * (weight.dim() - 1)), 0)

    def compute_losses(self, label_losses: Tensor, logits: Tensor, batch: Batch) -> Tensor:
        """Return `label_losses` blended with the distillation loss."""
        images = batch.images
        with torch.no_grad():
            if images.shape[-1] != self._input_size:
                images = interpolate(images, self._input_size, mode="bilinear", antialias=True)
            # Boolean indexing would give a data-dependent shape, and so a host sync in every step.
            teacher_logits = self._network(images)[:, self._teacher_indices].where(self._is_known, -torch.inf)
        teacher_mask = self._is_known[batch.targets] & (batch.is_synthetic | (not self._settings.preserve))
        teacher_mask &= batch.targets != OUTLIER_LABEL
        return blend_distillation_loss(label_losses, logits, teacher_logits, teacher_mask, self._settings)
