"""Injects wrong labels, strikethroughs and stray strokes into 1% each of labeled scans, and measures detection recall.

python benchmarks/cleaning.py SCANS
"""

import sys
import time
from collections.abc import Iterable

import cv2
import numpy as np

from hccr_desktop import Recognizer
from hccr_desktop.arrays import GrayImage
from hccr_desktop.datasets.label_issues import rank_label_issues
from hccr_desktop.datasets.readers import read_samples
from hccr_desktop.datasets.samples import Sample
from hccr_desktop.imaging.normalization import crop_foreground

ISSUE_KINDS = ("mislabelled", "crossed out", "stray strokes")
# An X, a slash, a double line and a zigzag, as polylines in fractions of the character's bounding box.
STRIKETHROUGHS = (
    [[(0, 0), (1, 1)], [(1, 0), (0, 1)]],
    [[(1, 0), (0, 1)]],
    [[(0, 0.42), (1, 0.32)], [(0, 0.66), (1, 0.58)]],
    [[(0, 0.1), (1, 0.2), (0, 0.45), (1, 0.55), (0, 0.8), (1, 0.9)]],
)


def render_sample(crop: GrayImage, issue_kind: str, rng: np.random.Generator) -> GrayImage:
    """Draw `issue_kind` on `crop`. Clean samples get the same margin, so that the margin does not leak the kind."""
    margin, size = max(crop.shape) // 2, np.array(crop.shape[::-1])
    image = np.pad(crop, margin)
    lines = []
    if issue_kind == "crossed out":
        lines = [np.array(line) + rng.normal(0, 0.05, (len(line), 2)) for line in STRIKETHROUGHS[rng.integers(4)]]
    elif issue_kind == "stray strokes":
        x, y, length = 1 + rng.uniform(0.08, 0.3), rng.uniform(0, 0.6), rng.uniform(0.15, 0.5)
        line = np.array([(x + rng.uniform(0, 0.1), y + length * fraction) for fraction in (0, 0.5, 1)])
        lines = [(1 - line if rng.random() < 0.5 else line)[:, :: rng.choice((1, -1))]]
    strokes = [(margin + size * line).astype(np.int32) for line in lines]
    cv2.polylines(image, strokes, False, (230,), max(margin // 18, 1), cv2.LINE_AA)
    return ~image


def inject_issues(samples: Iterable[Sample], labels: list[str], seed: int = 0) -> tuple[list[Sample], list[str]]:
    """Return the modified samples, and the issue kind of each ("" for a clean sample)."""
    rng, label_set = np.random.default_rng(seed), set(labels)
    crops = [
        (sample.label, crop)
        for sample in samples
        if sample.label in label_set and (crop := crop_foreground(sample.load_image())) is not None
    ]
    kinds = [ISSUE_KINDS[index % 100] if index % 100 < 3 else "" for index in rng.permutation(len(crops)).tolist()]
    modified_samples = []
    for (true_label, crop), kind in zip(crops, kinds, strict=True):
        label = labels[rng.integers(len(labels))] if kind == "mislabelled" else true_label
        modified_samples.append(Sample(label, "", render_sample(crop, kind, rng), ""))
    return modified_samples, kinds


def main() -> None:
    recognizer = Recognizer("base")
    samples, expected_kinds = inject_issues(read_samples(sys.argv[1:], print), recognizer.labels)
    start = time.perf_counter()
    issues = rank_label_issues(enumerate(samples), recognizer.network, print)
    print(f"{len(samples):,} samples in {time.perf_counter() - start:.1f} s")
    for kind in ISSUE_KINDS:
        detected = [issue for issue in issues[: len(issues) // 20] if expected_kinds[issue.sample_index] == kind]
        injected_count, correct_count = expected_kinds.count(kind), sum(issue.kind == kind for issue in detected)
        recall = len(detected) / injected_count
        print(f"{kind}: {recall:.1%} of {injected_count} in the top 5%, {correct_count} with the correct kind")


if __name__ == "__main__":
    main()
