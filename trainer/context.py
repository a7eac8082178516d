"""The state that the stages of a run share."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from hccr_desktop.arrays import Float32Array, GrayImage
from hccr_desktop.evaluation.metrics import compute_accuracy, count_top_k_hits
from hccr_desktop.runs.events import Event, StoppedEvent
from hccr_desktop.runs.run_directory import Run, StopRequested
from hccr_desktop.runs.schema import Recipe

from .checkpoint import Checkpoint, Progress, Tensors
from .data.batches import AugmentedBatchDataset, Batch, build_validation_batch
from .data.corpus import Corpus
from .data.replay import REPLAY_CHUNK_SIZE, ReplayBuffer
from .data.sampling import compute_logit_adjustments
from .distillation import Teacher
from .hardware import Hardware

# The k of each field of Accuracy.
K_VALUES = 1, 5


class Accuracy(NamedTuple):
    top1: float
    top5: float


@dataclass
class TrainingContext:
    recipe: Recipe
    run: Run
    hardware: Hardware
    corpus: Corpus
    network: nn.Module
    progress: Progress
    teacher: Teacher | None = None
    hardness: Float32Array | None = None
    replay_buffer: ReplayBuffer | None = None
    # Tensors that the unfinished phase stores in the checkpoint, such as optimizer states.
    phase_state: dict[str, Tensors] = field(default_factory=dict)

    @property
    def input_size(self) -> int:
        return self.progress.architecture.input_size

    @cached_property
    def validation_batch(self) -> Batch:
        if not len(self.corpus.validation):
            return self.sample_training_batch(self.recipe.data.validation_samples, seed=1)
        return build_validation_batch(self.corpus, self.input_size, self.hardware.worker_count)

    @cached_property
    def logit_adjustments(self) -> Tensor:
        return self.hardware.to_device(torch.from_numpy(compute_logit_adjustments(self.corpus, self.recipe.data)))

    def get_replay_buffer(self, seed: int) -> ReplayBuffer:
        """Return the run's buffer. The first call starts it with `seed`; later phases reuse its samples."""
        if self.replay_buffer is None:
            data, hardware, size = self.recipe.data, self.hardware, self.input_size
            chunk_size = REPLAY_CHUNK_SIZE * hardware.world_size
            chunks = AugmentedBatchDataset(
                self.corpus, data, size, chunk_size, seed, hardware.rank, hardware.world_size, self.hardness
            )
            # Half of the free memory is left for the activations.
            capacity = min(data.replay_samples, hardware.get_free_memory() // 2 // size**2)
            # Offsetting by the step keeps a resumed run from repeating chunks.
            first_chunk = self.progress.step << 20
            self.replay_buffer = ReplayBuffer(chunks, capacity, hardware.device, hardware.worker_count, first_chunk)
        return self.replay_buffer

    def close_replay_buffer(self) -> None:
        if self.replay_buffer is not None:
            self.replay_buffer.close()
            self.replay_buffer = None

    def sample_training_batch(self, sample_count: int, seed: int) -> Batch:
        """Return augmented training samples without non-characters. The result depends only on the arguments."""
        data = self.recipe.data.model_copy(update={"scribble_share": 0, "empty_cell_share": 0, "missegmented_share": 0})
        return AugmentedBatchDataset(self.corpus, data, self.input_size, sample_count, seed)[0]

    def sample_calibration_images(self) -> GrayImage:
        """Return the images that set the activation ranges of an int8 export."""
        return self.sample_training_batch(self.recipe.export.calibration_samples, seed=2).images[:, 0].numpy()

    def record_event(self, event: Event) -> None:
        if self.hardware.is_main_process:
            self.run.record_event(event)

    def save_checkpoint(self) -> None:
        if self.hardware.is_main_process:
            groups = {"network": self.network.state_dict(), **self.phase_state}
            Checkpoint(self.progress, groups).save(self.run.checkpoint_file)

    def is_finished(self, phase: str) -> bool:
        return phase in self.progress.finished_phases

    def finish_phase(self, phase: str) -> None:
        self.progress.finished_phases.append(phase)
        self.progress.step = 0
        self.phase_state = {}
        self.save_checkpoint()
        self.stop_if_requested()

    def is_stop_requested(self) -> bool:
        """All processes get the same result: if only one exited, the others' collective operations would fail."""
        return self.hardware.all_reduce_any(self.run.stop_file.exists())

    def stop_if_requested(self) -> None:
        """Call this in every process, directly after `save_checkpoint`."""
        if self.is_stop_requested():
            self.record_event(StoppedEvent(event="stopped"))
            raise StopRequested

    @torch.no_grad()
    def evaluate_network(self, network: nn.Module | None = None) -> Accuracy:
        """Return the validation accuracy of `network`, by default the one in training. It is equal in all processes."""
        hardware, network = self.hardware, self.network if network is None else network
        hardware.broadcast_tensors(list(network.buffers()))
        network.eval()
        images, targets = (tensor[hardware.rank :: hardware.world_size] for tensor in self.validation_batch[:2])
        hit_counts = np.zeros(len(K_VALUES), np.int64)
        batch_size = 512 if hardware.is_gpu else 128
        for batch_images, batch_targets in zip(images.split(batch_size), targets.split(batch_size), strict=True):
            with hardware.autocast():
                logits = network(hardware.to_normalized_input(batch_images))
            predictions = logits.topk(min(max(K_VALUES), logits.shape[1])).indices
            hit_counts += count_top_k_hits(predictions.cpu().numpy(), batch_targets.numpy(), K_VALUES)
        totals = hardware.all_reduce_sum(torch.from_numpy(hit_counts).to(hardware.device)).tolist()
        return Accuracy(*(compute_accuracy(total, len(self.validation_batch.targets)) for total in totals))
