"""Every accuracy figure of the shipped models, beside RapidOCR's in the same run.

python benchmarks/accuracy.py DEV_SETS --mnist T10K_GNT --mark-fonts FONT... --rapidocr PYTHON [--write-cards]
"""

import argparse
import tempfile
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import repository_path  # noqa: F401
from crops import CELL_KINDS, crop_neighbor_pairs, draw_cell, paste_into_cell
from numpy.typing import NDArray
from peers import run_rapidocr
from PIL import Image

from hccr_desktop import ReadError, Recognizer
from hccr_desktop.arrays import GrayImage
from hccr_desktop.datasets.readers import read_samples
from hccr_desktop.datasets.samples import Sample, Trajectory
from hccr_desktop.evaluation.metrics import evaluate_recognizer
from hccr_desktop.imaging.binarization import is_light_on_dark
from hccr_desktop.models.archive import ONNX_MEMBER, STATE_MEMBER, read_member, write_model
from hccr_desktop.recognition.results import REJECT_THRESHOLD, REVIEW_THRESHOLD, Candidate
from hccr_desktop.text.charsets import SYMBOLS
from hccr_desktop.trainer.synthesis.templates import render_glyphs
from tests.support.cell_recognition import recognize_in_cells

type Scores = dict[str, dict[str, float]]

LEVEL1_SETS = ("scans-dev", "raw-dev", "pen-dev", "coarse-dev", "photos-dev")
HANZI_SETS = (*LEVEL1_SETS, "hitmw-dev", "traditional-dev", "rare-dev")
_COMMON_MARKS = "，。、；：？！“”（）《》"
_RAPIDOCR_SAMPLE_COUNT = 500
_CELL_SAMPLE_COUNT = 3000


def simulate_mouse(sample: Sample, rng: np.random.Generator) -> Sample:
    """Keep only the corners, in a character 120 pixels wide, each jittered by a pixel and rounded."""
    assert isinstance(sample.ink, Trajectory)
    strokes = [stroke.astype(np.float32) for stroke in sample.ink.split_strokes() if len(stroke)]
    scale = 120 / np.ptp(np.concatenate(strokes), axis=0).max()
    corners = [cv2.approxPolyDP(stroke * scale, 2.0, False)[:, 0] for stroke in strokes]
    jittered = ((line + rng.normal(0, 1, line.shape)).round() for line in corners)
    return replace(sample, ink=Trajectory.from_strokes(jittered))


def generate_scribbles(count: int) -> Iterator[list[NDArray[np.float64]]]:
    """Alternate between random walks and lines through random points."""
    rng = np.random.default_rng(0)
    for index in range(count):
        lengths = rng.integers(4, 16, rng.integers(1, 5))
        if index % 2:
            yield [rng.random((length, 2)) for length in lengths]
        else:
            yield [rng.normal(0, 1, (2 * length, 2)).cumsum(axis=0) + rng.normal(0, 3, 2) for length in lengths]


def to_percentage(flags: Iterable[bool]) -> float:
    return round(100 * float(np.mean(list(flags))), 2)


def select_subset(samples: Sequence[Sample], count: int) -> list[Sample]:
    return [samples[index] for index in np.random.default_rng(0).permutation(len(samples))[:count]]


def predict_best(recognizer: Recognizer, images: Iterable[GrayImage]) -> list[Candidate]:
    """A blank image, or one that is refused as a page, gets an empty candidate with confidence 0."""

    def prepare_image(image: GrayImage) -> GrayImage | None:
        try:
            return recognizer.prepare(image)
        except ReadError:
            return None

    results = (recognizer.classify([prepare_image(image)], 1)[0] for image in images)
    return [candidates[0] if candidates else Candidate("", 0.0) for candidates in results]


def score_rapidocr(python: str, samples: Sequence[Sample]) -> float:
    """RapidOCR gets the input that suits it: dark on light, with a margin."""
    with tempfile.TemporaryDirectory() as directory:
        paths = [f"{directory}/{index}.png" for index in range(len(samples))]
        for path, image in zip(paths, map(Sample.load_image, samples), strict=True):
            dark = ~image if is_light_on_dark(image) else image
            Image.fromarray(np.pad(dark, max(dark.shape) // 10, constant_values=np.percentile(dark, 75))).save(path)
        texts = [text.strip() for text, _ in run_rapidocr(python, paths)]
    return to_percentage(sample.label == text for sample, text in zip(samples, texts, strict=True))


def score_samples(recognizer: Recognizer, samples: Sequence[Sample]) -> dict[str, float]:
    """A label that the model lacks counts as an error."""
    result = evaluate_recognizer(samples, recognizer, print)
    coverage = result.sample_count / len(samples)
    scores = {"top-1": coverage * result.top1, "top-10": coverage * result.top10}
    if 1 < len(result.top1_by_writer) < 10:
        scores["worst writer"] = min(result.top1_by_writer.values())
    return {name: round(100 * value, 2) for name, value in scores.items()}


def score_sets(model: str, sets: dict[str, list[Sample]], rapidocr_scores: dict[str, float]) -> Scores:
    recognizer, level1_recognizer = Recognizer(model), Recognizer(model, "level1")
    scores = {name: score_samples(recognizer, samples) for name, samples in sets.items()}
    for name in LEVEL1_SETS:
        scores[name]["top-1 among level 1"] = score_samples(level1_recognizer, sets[name])["top-1"]
    traditional_scores = score_samples(Recognizer(model, "traditional"), sets["traditional-dev"])
    scores["traditional-dev"]["top-1 among traditional"] = traditional_scores["top-1"]
    for name, rapidocr_score in rapidocr_scores.items():
        subset = select_subset(sets[name], _RAPIDOCR_SAMPLE_COUNT)
        scores[name][f"top-1 on {len(subset)}"] = score_samples(recognizer, subset)["top-1"]
        scores[name]["RapidOCR on those"] = rapidocr_score
    for name in ("symbols-dev", "MNIST test"):
        predictions = predict_best(Recognizer(model, "latin"), map(Sample.load_image, sets[name]))
        pairs = zip(sets[name], predictions, strict=True)
        is_correct = (sample.label.lower() == best.char.lower() for sample, best in pairs)
        scores[name]["top-1 among latin, either case"] = to_percentage(is_correct)
    return scores


def score_confidence(recognizer: Recognizer, scans: Sequence[Sample], pages_directory: Path) -> Scores:
    rng = np.random.default_rng(0)
    predictions = zip(scans, predict_best(recognizer, map(Sample.load_image, scans)), strict=True)
    accepted = [sample.label == best.char for sample, best in predictions if best.confidence >= REVIEW_THRESHOLD]
    pairs = list(crop_neighbor_pairs(pages_directory))[::4]
    cells = [draw_cell(kind, int(rng.integers(60, 130)), rng.uniform(80, 230), rng) for kind in CELL_KINDS * 200]
    candidates = {
        "scribbles": [recognizer.recognize_strokes(strokes)[0] for strokes in generate_scribbles(500)],
        "empty cells": predict_best(recognizer, cells),
        "pairs": predict_best(recognizer, (image for _, image in pairs)),
        "pairs of hanzi": predict_best(recognizer, (image for text, image in pairs if set(text).isdisjoint(SYMBOLS))),
    }
    return {
        "scans-dev at confidence 0.9 or more": {
            "coverage": round(100 * len(accepted) / len(scans), 2),
            "top-1": to_percentage(accepted),
        },
        "confidence under 0.5": {
            name: to_percentage(best.confidence < REJECT_THRESHOLD for best in values)
            for name, values in candidates.items()
        },
    }


def score_cells(recognizer: Recognizer, scans: Sequence[Sample], glyphs: Sequence[Sample]) -> Scores:
    rng, subset = np.random.default_rng(0), select_subset(scans, _CELL_SAMPLE_COUNT)
    images = [sample.load_image() for sample in subset]
    variants = {"alone": images} | {
        kind: [paste_into_cell(image, kind, rng) for image in images] for kind in CELL_KINDS
    }
    readings = recognize_in_cells(recognizer, [(glyph.label, ~glyph.load_image()[18:-18, 18:-18]) for glyph in glyphs])
    print("misread in cells:", *(label + (char or "_") for label, char in readings if label != char))
    return {
        f"{len(subset)} of scans-dev in cells": {
            name: to_percentage(
                sample.label == best.char for sample, best in zip(subset, predict_best(recognizer, crops), strict=True)
            )
            for name, crops in variants.items()
        },
        "printed in cells": {
            name: to_percentage(label == char for label, char in readings if label in labels)
            for name, labels in (("marks", _COMMON_MARKS), ("。0口", "。0口"))
        },
    }


def write_card(recognizer: Recognizer, scores: Scores) -> None:
    manifest, path = recognizer.network.manifest, recognizer.path
    with zipfile.ZipFile(path) as archive:
        compression = archive.getinfo(ONNX_MEMBER).compress_type
    onnx, state = read_member(path, ONNX_MEMBER), read_member(path, STATE_MEMBER)
    write_model(path, replace(manifest, card={**manifest.card, "scores": scores}), onnx, state, compression)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the directory of the -dev sets")
    parser.add_argument("--mnist", required=True)
    parser.add_argument("--mark-fonts", type=Path, nargs="+", required=True, help="fonts that no model is trained on")
    parser.add_argument("--rapidocr", help="a Python with RapidOCR; without it, the comparison is skipped")
    parser.add_argument("--models", nargs="+", default=["base", "extended", "tiny"])
    parser.add_argument("--write-cards", action="store_true")
    arguments = parser.parse_args()

    sets = {
        name: [sample for sample in read_samples([arguments.data / name], print) if sample.label not in SYMBOLS]
        for name in HANZI_SETS
    }
    rapidocr_scores = {
        name: score_rapidocr(arguments.rapidocr, select_subset(samples, _RAPIDOCR_SAMPLE_COUNT))
        for name, samples in (sets.items() if arguments.rapidocr else ())
    }
    rng = np.random.default_rng(0)
    sets["pen-dev by mouse"] = [simulate_mouse(sample, rng) for sample in sets["pen-dev"]]
    sets["symbols-dev"] = list(read_samples([arguments.data / "symbols-dev"], print))
    sets["MNIST test"] = list(read_samples([arguments.mnist], print))
    glyphs = [glyph for font in arguments.mark_fonts for glyph in render_glyphs(font, _COMMON_MARKS + "0口")]
    for model in arguments.models:
        recognizer = Recognizer(model)
        scores = score_sets(model, sets, rapidocr_scores)
        scores |= score_confidence(recognizer, sets["scans-dev"], arguments.data / "hitmw-pages-dev")
        scores |= score_cells(recognizer, sets["scans-dev"], glyphs)
        for name, row in scores.items():
            print(f"{model}, {name}:", ", ".join(f"{key} {value}" for key, value in row.items()), flush=True)
        if arguments.write_cards:
            write_card(recognizer, scores)


if __name__ == "__main__":
    main()
