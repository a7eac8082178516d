"""Measures cell detection, top-1 accuracy and the time per A4 page, on synthetic sheets built from labeled scans.

python benchmarks/sheets.py SCANS
"""

import argparse
import statistics
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import repository_path  # noqa: F401

from hccr_desktop import Recognizer
from hccr_desktop.batch.pipeline import list_inputs, recognize_batch
from hccr_desktop.batch.results import BatchOptions, Result
from hccr_desktop.datasets.readers import read_samples
from hccr_desktop.datasets.samples import Sample
from hccr_desktop.evaluation.latency import time_calls
from hccr_desktop.imaging.normalization import crop_foreground
from tests.support.synthetic_sheets import LINE_COLORS, SHEET_KINDS, Sheet, SheetStyle, make_sheet

A4_SIZE = (2480, 3508)  # In pixels, at 300 dpi.


def iter_styles(rng: np.random.Generator) -> Iterator[SheetStyle]:
    for kind, color, cell_size in product(SHEET_KINDS, LINE_COLORS, (40, 64, 110)):
        yield SheetStyle(
            kind,
            color,
            cell_size,
            has_dashed_guides=rng.random() < 0.7,
            has_frame=rng.random() < 0.7,
            skew_degrees=rng.uniform(-3, 3),
            perspective=rng.uniform(0, 0.015),
        )


def fill_sheet(
    style: SheetStyle, samples: Sequence[Sample], rng: np.random.Generator
) -> tuple[Sheet, list[Sample | None]]:
    """Return a sheet of random `samples`, and the sample in each cell. A cell is empty with probability 0.1."""
    indices = rng.integers(len(samples), size=style.rows * style.columns)
    cell_samples = [None if rng.random() < 0.1 else samples[index] for index in indices]
    crops = [crop_foreground(sample.load_image()) if sample else None for sample in cell_samples]
    return make_sheet(style, crops, rng), cell_samples


def recognize_sheet(path: Path, recognizer: Recognizer) -> list[Result]:
    return list(recognize_batch(list_inputs([path]), recognizer, BatchOptions("sheet")))


def score_sheet(
    style: SheetStyle,
    sheet: Sheet,
    cell_samples: Sequence[Sample | None],
    results: Sequence[Result],
    recognizer: Recognizer,
) -> Counter[str]:
    """Count the detected cells and the correct predictions.

    A cell is detected if its result has the correct row, column and reading order, a box centered within a quarter of
    `style.cell_size`, and a character if and only if the cell has one.
    """
    counts = Counter({"spurious": len(results)})
    results_by_position = {(result.row, result.column): (index, result) for index, result in enumerate(results)}
    previous_index = -1
    for cell_index, (sample, (x, y)) in enumerate(zip(cell_samples, sheet.centers.tolist(), strict=True)):
        if sample is None and style.kind == "plain":
            continue
        counts["cells"] += 1
        row, column = divmod(cell_index, style.columns)
        result_index, result = results_by_position.get((row + 1, column + 1), (-1, Result("")))
        if result.box and result_index > previous_index:
            left, top, right, bottom = result.box
            if max(abs(left + right - 2 * x), abs(top + bottom - 2 * y)) < 0.5 * style.cell_size:
                counts["detected"] += bool(result.char) == (sample is not None)
                counts["spurious"] -= 1
                previous_index = result_index
        if sample is not None:
            counts["characters"] += 1
            counts["correct"] += result.char == sample.label
            counts["correct_isolated"] += recognizer.recognize(sample.load_image())[0].char == sample.label
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scans")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    rng = np.random.default_rng(arguments.seed)
    recognizer = Recognizer("base")
    labels = set(recognizer.labels)
    samples = [sample for sample in read_samples([arguments.scans], print) if sample.label in labels]
    totals: defaultdict[str, Counter[str]] = defaultdict(Counter)
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "sheet")
        for style in iter_styles(rng):
            sheet, cell_samples = fill_sheet(style, samples, rng)
            path.write_bytes(sheet.content)
            counts = score_sheet(style, sheet, cell_samples, recognize_sheet(path, recognizer), recognizer)
            for group in (f"kind {style.kind}", f"lines {style.color}", f"size {style.cell_size:3} px", "total"):
                totals[group].update(counts)
        print(f"{'':18}cells detected spurious   top-1 isolated")
        for group, counts in sorted(totals.items()):
            top1, isolated_top1 = (counts[key] / counts["characters"] for key in ("correct", "correct_isolated"))
            detection = f"{counts['cells']:5} {counts['detected'] / counts['cells']:8.2%} {counts['spurious']:8}"
            print(f"{group:18}{detection} {top1:7.2%} {isolated_top1:8.2%}")

        for kind, rows, columns, size in (("composition", 20, 20, 100), ("mi", 16, 12, 170), ("plain", 18, 14, 105)):
            style = SheetStyle(kind, "green", size, rows, columns, skew_degrees=1.5, page_size=A4_SIZE)
            path.write_bytes(fill_sheet(style, samples, rng)[0].content)
            seconds = statistics.median(time_calls(partial(recognize_sheet, path, recognizer), 3)) / 1000
            print(f"A4 at 300 dpi, {kind}, {len(recognize_sheet(path, recognizer))} cells: {seconds:.2f} s")


if __name__ == "__main__":
    main()
