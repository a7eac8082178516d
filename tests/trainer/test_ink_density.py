import numpy as np

from hccr_desktop.datasets.samples import Sample, Trajectory
from hccr_desktop.text.charsets import load_charset
from hccr_desktop.trainer.data.cache import load_arrays
from hccr_desktop.trainer.data.dataset import UNLISTED_SOURCE, PackedDataset, SourcedPack
from hccr_desktop.trainer.data.packing import pack_samples
from hccr_desktop.trainer.synthesis.ink_density import load_ink_density_model
from hccr_desktop.trainer.synthesis.rasterization import normalize_trajectory
from tests.support.synthetic_samples import make_image, make_strokes

CHARS = sorted(load_charset("level1"))[::25]


def add_tails(char):
    """Return a trajectory with a short segment up and to the left after each stroke."""
    return Trajectory.from_strokes([np.vstack([stroke, stroke[-1] - (0.04, 0.09)]) for stroke in make_strokes(char)])


def make_pairs(scanned):
    samples = [
        Sample(char, "one", ink, "")
        for char, other in zip(CHARS, scanned, strict=True)
        for ink in (add_tails(char), make_image(other))
    ]
    arrays = load_arrays(None, lambda: pack_samples(samples, {"": 0}, 1), use_cache=False)
    return PackedDataset.from_packs([SourcedPack(arrays, [UNLISTED_SOURCE], is_synthetic=False)])


def test_model_predicts_low_density_for_tails_absent_from_scans():
    model = load_ink_density_model(make_pairs(CHARS))
    for char in "川三永":
        path, ink = model.predict_density(normalize_trajectory(add_tails(char).points), np.random.default_rng(0))
        is_tail = np.diff(path[:, 2], append=-1) != 0
        assert ink[is_tail].mean() < 0.4 < 0.8 < np.median(ink[~is_tail])


def test_mismatched_scans_yield_no_model():
    assert load_ink_density_model(make_pairs(CHARS[1:] + CHARS[:1])) is None
