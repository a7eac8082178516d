"""Edits that drop, crop or relabel samples, and the CSV cleaning list that stores them. Data files are not modified."""

import csv
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePath

from ..errors import ReadError
from ..imaging.geometry import Box
from ..storage.atomic import write_atomically
from .samples import STROKE_END, Sample, Trajectory

SampleKey = tuple[str, int]  # A sample's source and record.

_COLUMNS = ["source", "record", "action", "value"]


@dataclass(frozen=True)
class SampleEdit:
    dropped: bool = False
    label: str = ""
    box: Box | None = None  # In the sample's pixel or trajectory coordinates.

    def apply_to(self, sample: Sample) -> Sample:
        """Return `sample` relabeled and cropped, ignoring `dropped`. Raise ValueError if `box` is outside it."""
        sample = replace(sample, label=self.label or sample.label)
        return sample if self.box is None else _crop_sample(sample, self.box)


def apply_cleaning_list(
    samples: Sequence[Sample], list_path: Path, source_filter: Callable[[str], bool] = lambda source: True
) -> list[Sample]:
    """Apply the rows of `list_path` whose source passes `source_filter`.

    Raise ReadError for a row that does not match exactly one sample: ignoring it could train on a rejected sample.
    """
    rows = [(line_number, cells) for line_number, cells in _read_rows(list_path) if source_filter(cells[0])]
    paths = {source: PurePath(source) for source in {sample.source for sample in samples}}
    listed_names = {_parse_source_path(cells[0]).name for _, cells in rows}
    indices_by_name_and_record = defaultdict(list)
    for index, sample in enumerate(samples):
        if (name := paths[sample.source].name) in listed_names:
            for record in (str(sample.record), ""):  # A row may omit the record of a single-sample file.
                indices_by_name_and_record[name, record].append(index)

    edited_samples, dropped_indices = list(samples), set()
    for line_number, (source, record, action, value) in rows:
        path = _parse_source_path(source)
        indices = indices_by_name_and_record[path.name, record.removesuffix(".0")]
        matches = [index for index in indices if paths[samples[index].source].parts[-len(path.parts) :] == path.parts]
        try:
            if len(matches) != 1:
                raise ValueError(f"{source}, record {record or 'not given'}, matches {len(matches)} samples, not one")
            edit = _parse_edit(action.lower(), value)
            edited_samples[matches[0]] = edit.apply_to(edited_samples[matches[0]])
        except ValueError as error:
            raise ReadError(list_path, f"line {line_number}: {error}") from error
        if edit.dropped:
            dropped_indices.add(matches[0])
    return [sample for index, sample in enumerate(edited_samples) if index not in dropped_indices]


def write_cleaning_list(edits: Mapping[SampleKey, SampleEdit], path: Path) -> None:
    """Write `edits` in the format that `apply_cleaning_list` reads."""
    with write_atomically(path) as temporary_path, temporary_path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(_COLUMNS)
        for key, edit in edits.items():
            if edit.dropped:
                writer.writerow([*key, "drop", ""])
            if edit.label:
                writer.writerow([*key, "relabel", edit.label])
            if edit.box:
                writer.writerow([*key, "crop", " ".join(map(str, edit.box))])


def _read_rows(path: Path) -> list[tuple[int, list[str]]]:
    """Return the line number and the cells, in the order of _COLUMNS, of each non-empty row after the header."""
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines(keepends=True)
        # Spreadsheet programs use semicolons in some locales.
        delimiter = max(",;\t", key=next(filter(str.strip, lines), "").count)
        table = [
            [cell.strip() for cell in row] for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        ]
    except UnicodeDecodeError as error:
        raise ReadError(path, "not UTF-8 text; save it as CSV UTF-8") from error
    except (OSError, csv.Error) as error:
        raise ReadError(path, error) from error
    rows = [(line_number, cells) for line_number, cells in enumerate(table, 1) if any(cells)]
    header = [cell.lower() for cell in rows[0][1]] if rows else []
    if not set(_COLUMNS) <= set(header):
        raise ReadError(path, f"the first row must name the columns {', '.join(_COLUMNS)}")
    named_rows = [(line_number, dict(zip(header, cells, strict=False))) for line_number, cells in rows[1:]]
    return [(line_number, [cells.get(name, "") for name in _COLUMNS]) for line_number, cells in named_rows]


def _parse_source_path(cell: str) -> PurePath:
    return PurePath(cell.replace("\\", "/"))


def _parse_edit(action: str, value: str) -> SampleEdit:
    if action == "drop":
        return SampleEdit(dropped=True)
    if action == "relabel" and len(value) == 1:
        return SampleEdit(label=value)
    if action == "crop" and len(edges := value.split()) == 4 and all(map(str.isdecimal, edges)):
        return SampleEdit(box=Box(*map(int, edges)))
    raise ValueError(
        "the action must be drop, relabel with one character, or crop with left top right bottom;"
        f" got action {action!r} and value {value!r}"
    )


def _crop_sample(sample: Sample, box: Box) -> Sample:
    if not isinstance(sample.ink, Trajectory):
        pixels = box.crop_image(sample.load_image())
        if not pixels.size:
            raise ValueError(f"the box {tuple(box)} is outside the image")
        return replace(sample, ink=pixels)
    points = sample.ink.points
    is_inside = ((points >= box[:2]) & (points < box[2:])).all(axis=1)
    if not is_inside.any():
        raise ValueError(f"the box {tuple(box)} contains no point of the trajectory")
    return replace(sample, ink=Trajectory(points[is_inside | (points == STROKE_END).all(axis=1)]))
