"""Random access to packed samples."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from hccr_desktop.arrays import GrayImage

from .cache import Arrays

# The `source_indices` value of a sample that no entry of `data.sources` matches.
UNLISTED_SOURCE = -1


@dataclass(frozen=True)
class SourcedPack:
    arrays: Arrays
    # For each file of the pack, an index into `data.sources`, or UNLISTED_SOURCE.
    source_indices: Sequence[int]
    is_synthetic: bool


@dataclass(frozen=True)
class PackedDataset:
    """A selection of the samples of `packs`. Every other field has a row for each selected sample."""

    packs: list[Arrays]
    pack_indices: NDArray[np.uint8]
    offsets: NDArray[np.int64]  # Into the pack's `points` or `pixels`.
    shapes: NDArray[np.int32]
    code_points: NDArray[np.uint32]
    targets: NDArray[np.int64]  # Indices into the labels; -1 for a character that has none.
    writer_ids: NDArray[np.uint32]
    source_indices: NDArray[np.int16]
    is_trajectory: NDArray[np.bool]
    is_synthetic: NDArray[np.bool]

    @classmethod
    def from_packs(cls, packs: Sequence[SourcedPack]) -> Self:
        """Select every sample. Call `assign_targets` before using `targets`."""
        tables = [_build_table(pack, pack_index) for pack_index, pack in enumerate(packs)]
        columns = {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}
        return cls([pack.arrays for pack in packs], **columns)

    def __len__(self) -> int:
        return len(self.targets)

    def select_rows(self, rows: NDArray[Any]) -> Self:
        """`rows` is a mask or an array of indices."""
        return replace(self, **{field.name: getattr(self, field.name)[rows] for field in fields(self)[1:]})

    def assign_targets(self, labels: Sequence[str]) -> Self:
        lookup = np.full(0x110000, -1, np.int64)
        lookup[list(map(ord, labels))] = np.arange(len(labels))
        return replace(self, targets=lookup[self.code_points])

    def get_characters(self) -> set[str]:
        return set(map(chr, np.unique(self.code_points).tolist()))

    def get_points(self, index: int) -> NDArray[np.int16]:
        """Return a writable copy of a trajectory: numba would compile its functions again for a read-only array."""
        offset = self.offsets[index]
        return np.array(self.packs[self.pack_indices[index]]["points"][offset : offset + self.shapes[index, 0]])

    def get_ink(self, index: int) -> GrayImage:
        """Return a scan as `crop_foreground` gives it."""
        (height, width), offset = self.shapes[index].tolist(), self.offsets[index]
        pixels: GrayImage = self.packs[self.pack_indices[index]]["pixels"]
        return pixels[offset : offset + height * width].reshape(height, width)


def _build_table(pack: SourcedPack, pack_index: int) -> Arrays:
    is_trajectory, shapes = pack.arrays["is_trajectory"], pack.arrays["shapes"].astype(np.int64)
    point_counts, pixel_counts = shapes[:, 0] * is_trajectory, shapes.prod(axis=1) * ~is_trajectory
    return {
        **{name: pack.arrays[name] for name in ("shapes", "code_points", "writer_ids", "is_trajectory")},
        "pack_indices": np.full(len(shapes), pack_index, np.uint8),
        "offsets": np.where(is_trajectory, point_counts.cumsum() - point_counts, pixel_counts.cumsum() - pixel_counts),
        "targets": np.full(len(shapes), -1, np.int64),
        "source_indices": np.array(pack.source_indices, np.int16)[pack.arrays["file_indices"]],
        "is_synthetic": np.full(len(shapes), pack.is_synthetic),
    }
