"""Samples from stroke templates and from fonts."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from hccr_desktop.arrays import GrayImage
from hccr_desktop.datasets.samples import Sample, Trajectory
from hccr_desktop.errors import ReadError

FONT_SUFFIXES = frozenset({".otf", ".ttc", ".ttf", ".woff", ".woff2"})
TEMPLATE_SUFFIX = ".jsonl"
BUNDLED_DATA_TERMS = (
    "Trained on stroke medians from Make Me a Hanzi (Arphic Public License) "
    "and on Noto Sans CJK (SIL Open Font License 1.1)."
)

_FONT_SIZE = 72
_NONCHARACTER = "\uffff"


def read_templates(path: Path) -> Iterator[Sample]:
    """Read JSON lines of `char` and `strokes`, a list of lists of (x, y) with y down. Empty `strokes` are skipped."""
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except (OSError, ValueError) as error:
        raise ReadError(path, error) from error
    for line_number, line in enumerate(lines, 1):
        try:
            if line.strip() and (record := json.loads(line))["strokes"]:
                yield Sample(
                    chr(ord(record["char"])), "templates", Trajectory.from_strokes(record["strokes"]), str(path)
                )
        except (ValueError, TypeError, KeyError) as error:
            cause = f'line {line_number}: expected {{"char": "永", "strokes": [[[x, y], ...], ...]}}'
            raise ReadError(path, cause) from error


def render_glyphs(path: Path, labels: Iterable[str]) -> Iterator[Sample]:
    """Yield a sample for each label that the font covers."""
    try:
        font = ImageFont.truetype(path, _FONT_SIZE, layout_engine=ImageFont.Layout.BASIC)
    except OSError as error:
        raise ReadError(path, f"not a font, or a damaged one ({error})") from error
    missing_glyph = _render_glyph(font, _NONCHARACTER)
    for label in labels:
        image = _render_glyph(font, label)
        if not np.array_equal(image, missing_glyph):
            yield Sample(label, path.stem, image, str(path))


def _render_glyph(font: ImageFont.FreeTypeFont, label: str) -> GrayImage:
    canvas = Image.new("L", (_FONT_SIZE * 3 // 2,) * 2, 255)
    ImageDraw.Draw(canvas).text((canvas.width / 2, canvas.height / 2), label, 0, font, anchor="mm")
    return np.asarray(canvas)
