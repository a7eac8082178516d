"""Recognition of given characters in the cells of synthetic sheets."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from hccr_desktop import Recognizer
from hccr_desktop.arrays import GrayImage
from hccr_desktop.batch.pipeline import list_inputs, recognize_batch
from hccr_desktop.batch.results import BatchOptions
from tests.support.synthetic_sheets import SheetStyle, make_sheet


def recognize_in_cells(recognizer: Recognizer, squares: Sequence[tuple[str, GrayImage]]) -> list[tuple[str, str]]:
    """Return (label, prediction) for each of `squares` on each of three sheets.

    A square is a (label, image) pair. The image is light on black, with the ink positioned as in a cell.
    """
    rng, predictions = np.random.default_rng(0), []
    with tempfile.TemporaryDirectory() as directory:
        for kind, color, cell_size in (("composition", "green", 70), ("squares", "gray", 90), ("tian", "red", 110)):
            crops: list[GrayImage | None] = [square for _, square in squares]
            style = SheetStyle(kind, color, cell_size, rows=len(crops) // 10 + 2, skew_degrees=rng.uniform(-2, 2))
            crops += [None] * (10 * style.rows - len(crops))
            (path := Path(directory, "sheet")).write_bytes(make_sheet(style, crops, rng).content)
            results = list(recognize_batch(list_inputs([path]), recognizer, BatchOptions("sheet")))
            predictions += [(label, result.char) for (label, _), result in zip(squares, results, strict=False)]
    return predictions
