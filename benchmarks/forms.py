"""Measures top-1 accuracy on the same characters in each image format and background.

python benchmarks/forms.py SCANS [COUNT]
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import repository_path  # noqa: F401

from hccr_desktop import ReadError, Recognizer
from hccr_desktop.datasets.readers import read_samples
from tests.support.image_variants import IMAGE_VARIANTS, center_on_background

if __name__ == "__main__":
    recognizer, correct_counts = Recognizer("base"), Counter[str]()
    samples = [sample for sample in read_samples(sys.argv[1:2], print) if sample.label in recognizer.labels]
    indices = np.random.default_rng(0).permutation(len(samples))[: int(sys.argv[2]) if sys.argv[2:] else 500]
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "字 😀.JPG")  # The extension does not match the format of most variants.
        for sample in (samples[index] for index in indices):
            clean_image = center_on_background(sample.load_image())
            for name, save_variant in IMAGE_VARIANTS.items():
                save_variant(clean_image, path)
                try:
                    candidates = recognizer.recognize(path, top=1)
                    correct_counts[name] += [candidate.char for candidate in candidates] == [sample.label]
                except ReadError as error:
                    print(f"{name}, {sample.label}: {error.cause}")
    for name in IMAGE_VARIANTS:
        top1, clean_top1 = correct_counts[name] / len(indices), correct_counts["clean"] / len(indices)
        print(f"{name:22}{top1:7.1%}{100 * (top1 - clean_top1):+6.1f}")
