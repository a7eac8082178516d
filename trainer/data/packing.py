"""Packing samples into flat arrays, on all cores. Worker processes import this module, so it must not load torch.

A pack has a row for each sample in `code_points`, `writer_ids`, `file_indices`, `is_trajectory` and `shapes`.
`points` and `pixels` hold the trajectories and the cropped scans, end to end.
"""

import io
import multiprocessing
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import batched
from pathlib import Path

import cv2
import numpy as np

from hccr_desktop.datasets.samples import Sample, Trajectory
from hccr_desktop.imaging.normalization import crop_foreground
from hccr_desktop.inputs.input_file import InputFile

from ..synthesis.templates import render_glyphs
from .cache import Arrays

_CHUNK_SIZE = 1000

type _Task = Callable[[], Arrays]


def hash_name(name: str) -> int:
    """Return a hash that is the same on every machine, and so gives names a reproducible pseudo-random order."""
    return zlib.crc32(name.encode(errors="replace"))


def pack_samples(samples: Iterable[Sample], file_indices: Mapping[str, int], process_count: int) -> Iterator[Arrays]:
    """Yield at least one chunk. `file_indices` maps each `Sample.source` to its index. Blank scans are left out."""

    def generate_tasks() -> Iterator[_Task]:
        for chunk in batched(map(_read_into_memory, samples), _CHUNK_SIZE, strict=False):
            indices = [file_indices[sample.source] for sample in chunk]
            if all(isinstance(sample.ink, Trajectory) for sample in chunk):
                # Packing trajectories costs less than pickling them one by one.
                yield partial(dict, _pack_chunk(chunk, indices))
            else:
                yield partial(_pack_chunk, chunk, indices)

    return _run_tasks(generate_tasks(), process_count)


def pack_glyphs(fonts: Sequence[Path], labels: Sequence[str], process_count: int) -> Iterator[Arrays]:
    """Yield at least one chunk, with a scan for each label that a font covers. `file_indices` index `fonts`."""
    tasks = (
        partial(_pack_font_chunk, font, font_index, chunk)
        for font_index, font in enumerate(fonts)
        for chunk in batched(labels, _CHUNK_SIZE, strict=False)
    )
    return _run_tasks(tasks, process_count)


def _run_tasks(tasks: Iterable[_Task], process_count: int) -> Iterator[Arrays]:
    yield _pack_chunk([], [])
    if process_count == 1:
        yield from map(_run_task, tasks)
        return
    # Unlike ProcessPoolExecutor's workers, Pool's exit when the trainer is killed.
    with multiprocessing.get_context("spawn").Pool(process_count, cv2.setNumThreads, (0,)) as pool:
        yield from pool.imap(_run_task, tasks)


def _run_task(task: _Task) -> Arrays:
    return task()


def _read_into_memory(sample: Sample) -> Sample:
    """Return a picklable sample: a zip member's entry refers to an open archive."""
    if not isinstance(sample.ink, InputFile):
        return sample
    return replace(sample, ink=InputFile(sample.ink.source, "", partial(io.BytesIO, sample.ink.read_bytes())))


def _pack_font_chunk(font: Path, font_index: int, labels: Sequence[str]) -> Arrays:
    samples = list(render_glyphs(font, labels))
    return _pack_chunk(samples, [font_index] * len(samples))


def _pack_chunk(samples: Sequence[Sample], file_indices: Sequence[int]) -> Arrays:
    rows, shapes = [], []
    points, pixels = [np.empty((0, 2), np.int16)], [np.empty(0, np.uint8)]
    for sample, file_index in zip(samples, file_indices, strict=True):
        if isinstance(sample.ink, Trajectory):
            points.append(sample.ink.points)
            shapes.append(sample.ink.points.shape)
        elif (ink := crop_foreground(sample.load_image())) is not None:
            pixels.append(ink.ravel())
            shapes.append(ink.shape)
        else:
            continue
        rows.append((ord(sample.label), hash_name(sample.writer), file_index, isinstance(sample.ink, Trajectory)))
    code_points, writer_ids, indices, is_trajectory = np.array(rows, np.uint32).reshape(-1, 4).T
    return {
        "code_points": code_points,
        "writer_ids": writer_ids,
        "file_indices": indices,
        "is_trajectory": is_trajectory.astype(bool),
        "shapes": np.array(shapes, np.int32).reshape(-1, 2),
        "points": np.concatenate(points),
        "pixels": np.concatenate(pixels),
    }
