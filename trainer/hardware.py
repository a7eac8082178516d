"""The device that this process trains on, and its rank in a distributed run."""

import ctypes
import os
import platform
from dataclasses import dataclass

import cv2
import torch
from torch import Tensor, distributed

from hccr_desktop import parallel
from hccr_desktop.errors import HccrError

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    precision: torch.dtype
    rank: int
    world_size: int
    worker_count: int

    @property
    def is_main_process(self) -> bool:
        """Only the main process writes to the run's directory."""
        return self.rank == 0

    @property
    def matrix_precision(self) -> torch.dtype:
        """The dtype of Muon's matrix products, which would overflow in float16."""
        return torch.bfloat16 if self.precision == torch.bfloat16 else torch.float32

    @property
    def is_gpu(self) -> bool:
        return self.device.type == "cuda"

    def get_free_memory(self) -> int:
        """Return the GPU's free bytes."""
        return torch.cuda.mem_get_info(self.device)[0]

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, self.precision, enabled=self.precision != torch.float32)

    def to_device(self, tensor: Tensor) -> Tensor:
        return tensor.to(self.device, non_blocking=True)

    def to_normalized_input(self, images: Tensor) -> Tensor:
        return self.to_device(images) / 255

    def all_reduce_sum(self, tensor: Tensor) -> Tensor:
        """Sum `tensor` over all processes, in place."""
        if self.world_size > 1:
            distributed.all_reduce(tensor)
        return tensor

    def all_reduce_any(self, value: bool) -> bool:
        """Return whether `value` is true in any process."""
        return (
            value if self.world_size == 1 else bool(self.all_reduce_sum(torch.tensor(int(value), device=self.device)))
        )

    def broadcast_tensors(self, tensors: list[Tensor]) -> None:
        """Overwrite `tensors` with their values in the main process."""
        if self.world_size > 1:
            for tensor in tensors:
                distributed.broadcast(tensor, 0)

    def destroy_process_group(self) -> None:
        if self.world_size > 1:
            distributed.destroy_process_group()


def get_gpu_unavailable_reason() -> str:
    """Return "" if a GPU is available."""
    if torch.cuda.is_available():
        return ""
    return "no NVIDIA GPU or driver was found" if torch.version.cuda else "this build of torch is for the CPU"


def initialize_hardware(requested_device: str) -> Hardware:
    """Select the device and the thread counts. Under torchrun, also join the process group."""
    if requested_device == "cuda" and get_gpu_unavailable_reason():
        raise HccrError(f"cannot train on cuda: {get_gpu_unavailable_reason()}; use --device cpu")
    use_gpu = requested_device != "cpu" and torch.cuda.is_available()
    rank, world_size = int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1))

    cpu_count = max(parallel.get_cpu_count() // int(os.environ.get("LOCAL_WORLD_SIZE", 1)), 1)
    cv2.setNumThreads(0)
    if use_gpu:
        device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))
        torch.cuda.set_device(device)
        torch.backends.cudnn.benchmark = True
        precision = torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
        worker_count = max(cpu_count - 1, 1)
    else:
        device = torch.device("cpu")
        precision = torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32
        worker_count = cpu_count // 4  # Generating a sample is about 20% of a step's CPU time.
        torch.set_num_threads(
            min(torch.get_num_threads(), cpu_count - worker_count) if world_size == 1 else cpu_count - worker_count
        )
        _disable_malloc_trim()
    if world_size > 1 and not distributed.is_initialized():
        distributed.init_process_group("nccl" if use_gpu else "gloo")
    return Hardware(device, precision, rank, world_size, worker_count)


def _disable_malloc_trim() -> None:
    """Disable trimming and mmap, by which glibc releases freed activations to the OS and loses 1/3 of throughput."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)
