"""Hard example mining. The trajectories with the smallest margins are mostly cursive or have look-alikes."""

import io

import numpy as np
import torch
from numpy.typing import NDArray

from hccr_desktop.imaging.preprocessor import Preprocessor
from hccr_desktop.models.session import open_session, run_session
from hccr_desktop.storage.atomic import write_atomically

from .context import TrainingContext
from .export.conversion import export_onnx
from .synthesis.ink_simulation import render_canvas_image
from .synthesis.rasterization import normalize_trajectory

# With the samples sorted by margin, hardness decays by a factor of e over each such fraction of them.
_DECAY_FRACTION = 0.12
# A sample whose target is not in this many top classes is more likely mislabeled than hard.
_MAX_TARGET_RANK = 5


def measure_hardness(context: TrainingContext) -> NDArray[np.float32]:
    """Return a value from 0 to 1 for each training trajectory. The result is cached in the run's directory."""
    path = context.run.directory / "hardness.npy"
    if path.exists() and len(stored := np.load(path)) == context.corpus.training.is_trajectory.sum():
        return np.asarray(stored, np.float32)
    margins = _compute_margins(context)
    ranks = margins.argsort(kind="stable").argsort()
    hardness = np.asarray(np.exp(-ranks / (_DECAY_FRACTION * len(ranks))), np.float32)
    if context.hardware.is_main_process:
        np.save(content := io.BytesIO(), hardness)
        with write_atomically(path) as temporary_path:
            temporary_path.write_bytes(content.getvalue())
    return hardness


def _compute_margins(context: TrainingContext) -> NDArray[np.float32]:
    """Return each target's logit minus the largest other logit. Each process computes a part."""
    trajectories = context.corpus.training.select_rows(context.corpus.training.is_trajectory)
    hardware, size = context.hardware, context.input_size
    calibration = context.sample_calibration_images()
    session = open_session(export_onnx(context.network, size, context.progress.labels, calibration))
    preprocessor = Preprocessor(size)
    margins = torch.zeros(len(trajectories))
    for indices in torch.arange(len(trajectories)).split(32)[hardware.rank :: hardware.world_size]:
        images = [
            preprocessor.normalize_or_blank(render_canvas_image(normalize_trajectory(trajectories.get_points(index))))
            for index in indices.tolist()
        ]
        logits = run_session(session, np.stack(images))
        target_indices = np.arange(len(images)), trajectories.targets[indices.numpy()]
        target_logits, logits[target_indices] = logits[target_indices], -np.inf
        is_plausible = (logits > target_logits[:, None]).sum(axis=1) < _MAX_TARGET_RANK
        margins[indices] = torch.from_numpy(np.where(is_plausible, target_logits - logits.max(axis=1), np.inf))
    return hardware.all_reduce_sum(margins.to(hardware.device)).cpu().numpy()
