"""An index of the labels and locations of every sample in the user's library. Data files' ink is read on demand."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

import numpy as np

from ..arrays import Int64Array
from ..errors import ReadError
from ..inputs.input_file import InputFile, get_suffix
from . import sample_store
from .casia import PARSERS, find_record_offsets
from .readers import list_data_files, read_file_samples
from .sample_edits import SampleEdit, SampleKey
from .samples import Sample

_STORE_ROOT = 0


class _RecordFile(NamedTuple):
    """A .gnt or .pot file, with the byte offsets of its records."""

    input_file: InputFile
    offsets: Int64Array


type _Segment = _RecordFile | Sample  # A run of consecutive sample indices with one writer and one root.


class SampleIndex:
    """Sample indices start at 0. `roots[0]` is the sample store; the other roots are the paths that the user added."""

    def __init__(self) -> None:
        self.roots = [sample_store.STORE_SOURCE, *sample_store.list_sources()]
        self.errors: list[ReadError] = []
        self.edits = sample_store.load_edits(sample_store.get_store_path())
        self._segments: list[_Segment] = []
        self._segment_labels: list[str] = []
        self._segment_writers_and_roots: list[tuple[int, int]] = []
        self._writer_indices_by_name: dict[str, int] = {}
        self._indexed_sources: set[str] = set()
        for sample in sample_store.read_stored_samples(sample_store.get_store_path(), apply_edits=False):
            segment = replace(sample, source=sample_store.STORE_SOURCE)
            self._add_segment(segment, sample.label, sample.writer, _STORE_ROOT)
        for root_index, path in enumerate(self.roots[1:], 1):
            for input_file in list_data_files(path):
                self._add_file(input_file, root_index)

        sample_counts = np.array([len(labels) for labels in self._segment_labels], np.int64)
        self._segment_starts = sample_counts.cumsum() - sample_counts
        self._original_code_points = np.frombuffer("".join(self._segment_labels).encode("utf-32-le"), np.uint32)
        self.code_points = self._original_code_points.copy()  # Each sample's label, with edits applied.
        self.dropped = np.zeros(len(self.code_points), bool)
        self.writer_names = list(self._writer_indices_by_name)
        self.writer_indices, self.root_indices = (
            np.array(self._segment_writers_and_roots, np.int64).reshape(-1, 2).repeat(sample_counts, axis=0).T
        )
        self._edited_indices: dict[SampleKey, int] = {}
        self._update_columns(self._resolve_edits(self.edits))

    def find_matching(
        self,
        root_index: int | None,
        code_point: int | None = None,
        writer_index: int | None = None,
        dropped: bool = False,
    ) -> Int64Array:
        """Return the indices of the samples that match every argument. None matches any value."""
        mask = self.dropped == dropped
        filters = ((self.root_indices, root_index), (self.code_points, code_point), (self.writer_indices, writer_index))
        for column, value in filters:
            if value is not None:
                mask &= column == value
        return np.flatnonzero(mask)

    def get_label(self, index: int) -> str:
        return chr(self.code_points[index])

    def is_relabeled(self, index: int) -> bool:
        return bool(self.code_points[index] != self._original_code_points[index])

    def get_key(self, index: int) -> SampleKey:
        segment, position = self._locate_sample(index)
        if isinstance(segment, Sample):
            return segment.source, segment.record
        return segment.input_file.source, position + 1

    def get_edit(self, index: int) -> SampleEdit:
        return self.edits.get(self.get_key(index), SampleEdit())

    def load_original(self, index: int) -> Sample:
        """Return the sample without its edit. Raise ReadError if its file is missing or has changed."""
        segment, position = self._locate_sample(index)
        if isinstance(segment, Sample):
            return segment
        source = segment.input_file.source
        content = segment.input_file.read_range(*segment.offsets[position : position + 2].tolist())
        return replace(next(PARSERS[get_suffix(source)](content, source)), record=position + 1)

    def load_sample(self, index: int) -> Sample:
        return self.get_edit(index).apply_to(self.load_original(index))

    def iter_samples(self, indices: Int64Array, on_error: Callable[[ReadError], None]) -> Iterator[tuple[int, Sample]]:
        """Yield (index, edited sample) for ascending `indices`.

        Unlike `load_sample`, this reads each file once: every seek in a zip member decompresses it from the start.
        """
        for segment_index, group in groupby(indices.tolist(), self._find_segment_index):
            segment, start = self._segments[segment_index], int(self._segment_starts[segment_index])
            try:
                samples = [segment] if isinstance(segment, Sample) else list(read_file_samples(segment.input_file))
                for index in group:
                    yield index, self.get_edit(index).apply_to(samples[index - start])
            except ReadError as error:
                on_error(error)
            except ValueError, IndexError:
                on_error(ReadError(self.get_key(start)[0], "the file has changed since it was added"))

    def apply_edits(self, edits_by_index: Mapping[int, SampleEdit]) -> None:
        """Save the edits in the sample store, and update this index."""
        edits_by_key = {self.get_key(index): edit for index, edit in edits_by_index.items()}
        sample_store.save_edits(edits_by_key)
        self.edits |= edits_by_key
        self._update_columns(edits_by_index)

    def get_source_edits(self, root_indices: Sequence[int]) -> dict[SampleKey, SampleEdit]:
        """Return the edits under `root_indices`, except the store's own, which `read_stored_samples` applies."""
        included = set(root_indices) - {_STORE_ROOT}
        return {
            key: self.edits[key] for key, index in self._edited_indices.items() if self.root_indices[index] in included
        }

    def _add_file(self, input_file: InputFile, root_index: int) -> None:
        source = input_file.source
        if source in self._indexed_sources:
            return
        self._indexed_sources.add(source)
        try:
            if parse := PARSERS.get(get_suffix(source)):
                content = input_file.read_bytes()
                labels = "".join([sample.label for sample in parse(content, source)])
                segment = _RecordFile(input_file, find_record_offsets(content, source))
                self._add_segment(segment, labels, next(parse(content, source)).writer, root_index)
            else:
                for sample in read_file_samples(input_file):
                    self._add_segment(sample, sample.label, sample.writer, root_index)
        except ReadError as error:
            self.errors.append(error)

    def _add_segment(self, segment: _Segment, labels: str, writer: str, root_index: int) -> None:
        writer_index = self._writer_indices_by_name.setdefault(writer, len(self._writer_indices_by_name))
        self._segments.append(segment)
        self._segment_labels.append(labels)
        self._segment_writers_and_roots.append((writer_index, root_index))

    def _find_segment_index(self, index: int) -> int:
        return int(self._segment_starts.searchsorted(index, "right")) - 1

    def _locate_sample(self, index: int) -> tuple[_Segment, int]:
        """Return the sample's segment, and its 0-based position in that segment."""
        segment_index = self._find_segment_index(index)
        return self._segments[segment_index], int(index - self._segment_starts[segment_index])

    def _resolve_edits(self, keys: Iterable[SampleKey]) -> dict[int, SampleEdit]:
        """Return the edits of `keys` by sample index, omitting keys that are not in this index."""
        # Records start at 1, so 0 can stand for a whole record file.
        segment_indices = {
            (segment.source, segment.record) if isinstance(segment, Sample) else (segment.input_file.source, 0): index
            for index, segment in enumerate(self._segments)
        }
        edits_by_index = {}
        for source, record in keys:
            if (index := segment_indices.get((source, record))) is not None:
                edits_by_index[int(self._segment_starts[index])] = self.edits[source, record]
            elif (index := segment_indices.get((source, 0))) is not None and record <= len(self._segment_labels[index]):
                edits_by_index[int(self._segment_starts[index]) + record - 1] = self.edits[source, record]
        return edits_by_index

    def _update_columns(self, edits_by_index: Mapping[int, SampleEdit]) -> None:
        for index, edit in edits_by_index.items():
            self._edited_indices[self.get_key(index)] = index
            self.dropped[index] = edit.dropped
            self.code_points[index] = ord(edit.label) if edit.label else self._original_code_points[index]
