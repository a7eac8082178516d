"""A replay buffer on the training device. A GPU consumes samples several times faster than CPU workers make them."""

import itertools
import queue
import threading
from collections.abc import Iterator

import torch
from torch import Tensor
from torch.nn.functional import affine_grid, grid_sample, interpolate

from .batches import AugmentedBatchDataset, Batch, create_loader

# Samples in each item that a worker makes.
REPLAY_CHUNK_SIZE = 512
_QUEUE_SIZE = 64
# Chunks that must arrive before the first step, which would otherwise overfit the first few.
_MIN_CHUNK_COUNT = 64
_PERTURBED_FRACTION = 0.7


class ReplayBuffer:
    """A ring of the newest `capacity` samples. After the first batch, sampling never waits for workers or device."""

    def __init__(
        self, chunks: AugmentedBatchDataset, capacity: int, device: torch.device, worker_count: int, first_chunk: int
    ) -> None:
        """Each item of `chunks` has REPLAY_CHUNK_SIZE samples. They are read from index `first_chunk` on."""
        self._chunk_capacity = max(capacity // REPLAY_CHUNK_SIZE, 1)
        self._device = device
        self._chunk_count = 0
        self._queue: queue.Queue[Batch | Exception] = queue.Queue(_QUEUE_SIZE)
        self._is_closed = False
        self._rings: list[Tensor] = []
        loader = create_loader(chunks, itertools.count(first_chunk), worker_count, pin_memory=device.type == "cuda")
        self._thread = threading.Thread(target=self._enqueue_chunks, args=(iter(loader),), daemon=True)
        self._thread.start()

    def sample_batch(self, batch_size: int) -> Batch:
        """Return random samples on the device. Images are float32 from 0 to 255."""
        while not self._queue.empty() or self._chunk_count < min(_MIN_CHUNK_COUNT, self._chunk_capacity):
            self._store_chunk(self._queue.get())
        sample_count = min(self._chunk_count, self._chunk_capacity) * REPLAY_CHUNK_SIZE
        rows = torch.randint(sample_count, (batch_size,), device=self._device)
        images, *annotations = (ring[rows] for ring in self._rings)
        return Batch(perturb_images(images.float()), *annotations)

    def close(self) -> None:
        self._is_closed = True
        while not self._queue.empty():
            self._queue.get()
        self._thread.join()

    def _enqueue_chunks(self, chunks: Iterator[Batch]) -> None:
        try:
            while not self._is_closed:
                self._queue.put(next(chunks))
        except Exception as error:  # The training thread raises it.
            self._queue.put(error)

    def _store_chunk(self, chunk: Batch | Exception) -> None:
        if isinstance(chunk, Exception):
            raise chunk
        if not self._rings:
            row_count = self._chunk_capacity * REPLAY_CHUNK_SIZE
            self._rings = [field.new_empty((row_count, *field.shape[1:]), device=self._device) for field in chunk]
        start = self._chunk_count % self._chunk_capacity * REPLAY_CHUNK_SIZE
        for ring, field in zip(self._rings, chunk, strict=True):
            ring[start : start + REPLAY_CHUNK_SIZE].copy_(field, non_blocking=True)
        self._chunk_count += 1


def perturb_images(images: Tensor) -> Tensor:
    """Warp most images by about a pixel and change their gamma, so that no replay is an exact repeat."""
    count, device = len(images), images.device
    transforms = torch.eye(2, 3, device=device) + 0.014 * torch.randn(count, 2, 3, device=device)
    ripples = interpolate(0.02 * torch.randn(count, 2, 5, 5, device=device), images.shape[2:], mode="bilinear")
    grid = affine_grid(transforms, list(images.shape), align_corners=False) + ripples.permute(0, 2, 3, 1)
    warped = grid_sample(images / 255, grid, mode="bicubic", align_corners=False).clamp(0, 1)
    gammas = (0.15 * torch.randn(count, 1, 1, 1, device=device)).exp()
    return torch.where(torch.rand(count, 1, 1, 1, device=device) < _PERTURBED_FRACTION, 255 * warped**gammas, images)
