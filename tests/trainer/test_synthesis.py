import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from hccr_desktop.datasets.casia import encode_pot_record
from hccr_desktop.datasets.samples import Trajectory
from hccr_desktop.trainer.data.batches import AugmentedBatchDataset, Batch
from hccr_desktop.trainer.data.corpus import load_corpus
from hccr_desktop.trainer.data.sampling import compute_sample_weights
from hccr_desktop.trainer.hardness import measure_hardness
from hccr_desktop.trainer.loop import Objective
from hccr_desktop.trainer.synthesis.clutter import add_clutter
from hccr_desktop.trainer.synthesis.component_alignment import resample_path, transfer_component
from hccr_desktop.trainer.synthesis.decomposition import find_decompositions
from hccr_desktop.trainer.synthesis.ink_simulation import render_canvas_image
from hccr_desktop.trainer.synthesis.missegmentation import draw_visible_fractions, join_paths, join_scans
from hccr_desktop.trainer.synthesis.rasterization import normalize_trajectory
from hccr_desktop.trainer.synthesis.scribbles import OUTLIER_LABEL
from tests.support.synthetic_samples import make_strokes

points = st.tuples(st.integers(0, 99), st.integers(0, 99))


def make_path(strokes):
    return normalize_trajectory(Trajectory.from_strokes(strokes).points)


def decompose_text(text, donors):
    return find_decompositions(
        {index: make_path(make_strokes(char)) for index, char in enumerate(text)}, set(map(text.index, donors))
    )


def test_components_match_other_characters_but_not_whole_look_alikes():
    text = "枰林评未末"
    decompositions = decompose_text(text, donors="林评末")
    assert [
        (component.first_stroke, component.stroke_count, text[component.donors[0][0]], component.donors[0][1])
        for component in decompositions[0][0]
    ] == [
        (0, 4, "林", 0),
        (4, 5, "评", 2),
    ]
    assert all(len(decomposition) > 1 for decomposition in decompositions[3])


def test_common_component_is_preferred_to_a_longer_stroke_range():
    donors = "炳炒炊烛炕炬打订钉盯"
    assert [component.stroke_count for component in decompose_text("灯" + donors, donors)[0][0]] == [4, 2]


@given(st.lists(st.sampled_from("一灯炳打林评枰赢囊警"), min_size=1, max_size=6, unique=True), st.integers(0, 6))
def test_decomposition_partitions_the_strokes_in_order(text, donors):
    for index, decompositions in decompose_text(text, text[:donors]).items():
        for decomposition in decompositions:
            stroke_indices = [
                component.first_stroke + step for component in decomposition for step in range(component.stroke_count)
            ]
            assert stroke_indices == list(range(len(make_strokes(text[index]))))
            assert all(
                donor < donors and donor != index for component in decomposition for donor, _ in component.donors
            )


def test_component_is_extracted_from_a_single_stroke_trajectory():
    donor, target = (resample_path(make_path(make_strokes(char))) for char in "评枰")
    component, cost, cut_start, cut_end = transfer_component(
        make_path([np.concatenate(make_strokes("评", 3))]), donor, 2, target, 4, 5
    )
    expected = (target_path := make_path(make_strokes("枰")))[target_path[:, 2] >= 4]
    assert (cut_start, cut_end) == (1, 0) and cost < 0.38
    for bound in (np.min, np.max):
        assert bound(component[:, :2], axis=0) == pytest.approx(bound(expected[:, :2], axis=0), abs=0.1)


@given(st.lists(st.lists(points, min_size=1, max_size=9), min_size=1, max_size=9), st.integers(0, 6))
def test_any_trajectory_gives_a_finite_or_empty_component(strokes, first):
    template = resample_path(make_path(make_strokes("评")))
    component, cost, _, _ = transfer_component(make_path(strokes), template, first, template, first, 1)
    assert np.isfinite(component).all() and (len(component) or cost > 1)


@pytest.fixture
def handwriting_overrides(tmp_path):
    for seed in range(1, 200):
        records = (encode_pot_record(char, Trajectory.from_strokes(make_strokes(char, seed))) for char in "林评他")
        (tmp_path / f"{seed}.pot").write_bytes(b"".join(records))
    return {"data__paths": [str(tmp_path)], "data__characters": "林评他枰0。", "data__validation_share": 0}


def test_recombined_character_is_recognizable_and_varied(make_recipe, handwriting_overrides, recognizer):
    corpus = load_corpus(make_recipe(**handwriting_overrides, data__recombined_share=0.5).data)
    rng = np.random.default_rng(0)
    paths = [corpus.recombiner.synthesize_path(corpus.labels.index("枰"), rng) for _ in range(10)]
    assert sum(recognizer.recognize(render_canvas_image(path))[0].char == "枰" for path in paths) >= 8
    assert len({path.tobytes() for path in paths}) >= 8


def test_batch_has_the_fractions_in_the_recipe(make_recipe, handwriting_overrides):
    data = make_recipe(
        **handwriting_overrides, data__recombined_share=0.4, data__scribble_share=0.1, data__symbol_share=0.4
    ).data
    corpus = load_corpus(data)
    targets = AugmentedBatchDataset(corpus, data, 32, 1600, seed=0)[0].targets.numpy()
    fractions = [np.mean(targets == target) for target in (OUTLIER_LABEL, *map(corpus.labels.index, "0。"))]
    assert fractions == pytest.approx([0.1, 0.1, 0.1], abs=0.025)
    assert np.mean(targets == corpus.labels.index("枰")) > 0.2


def test_outlier_loss_is_lowest_for_uniform_logits(make_context):
    objective = Objective(context := make_context(), context.recipe.train)
    objective.network = torch.nn.Identity()
    losses = [
        objective(Batch(torch.tensor([[logit, 0, 0, 0, 0]]), torch.tensor([OUTLIER_LABEL]), None, torch.tensor([0])))
        for logit in (-1.0, 0.0, 1.0)
    ]
    assert losses[0] > losses[1] < losses[2]


def test_hard_samples_are_oversampled_but_mislabeled_ones_are_not(make_context, tmp_path):
    samples = map(make_strokes, "未" * 10 + "末疆")
    (tmp_path / "1.pot").write_bytes(b"".join(encode_pot_record("未", Trajectory.from_strokes(ink)) for ink in samples))
    context = make_context(
        start="base", data__paths=[str(tmp_path / "1.pot")], data__hard_boost=5, data__characters="未"
    )
    weights = compute_sample_weights(context.corpus.training, context.recipe.data, measure_hardness(context))[:12]
    assert (weights.argmax(), weights.argmin()) == (10, 11)


@given(st.integers(0, 10**6), st.integers(1, 200), st.integers(1, 200))
def test_clutter_and_joins_accept_any_size_and_never_remove_ink(seed, height, width):
    rng = np.random.default_rng(seed)
    ink = np.where(rng.random((height, width)) < 0.3, np.uint8(255), np.uint8(0))
    assert np.count_nonzero(add_clutter(~ink, rng) == 0) >= 0.9 * np.count_nonzero(ink)
    joined = join_scans(ink, ink.T, (1.0, 1.0), rng)
    assert np.count_nonzero(ink) <= np.count_nonzero(joined) <= 2 * np.count_nonzero(ink)


@given(st.lists(st.lists(points, min_size=1, max_size=9), min_size=1, max_size=9), st.integers(0, 10**6))
def test_joined_paths_are_finite_and_keep_stroke_order(strokes, seed):
    rng = np.random.default_rng(seed)
    joined = join_paths(make_path(strokes), make_path(make_strokes("永")), draw_visible_fractions(rng), rng)
    assert np.isfinite(joined).all() and (np.diff(joined[:, 2]) >= 0).all()
    assert np.ptp(joined[:, :2], axis=0).max() == pytest.approx(1, abs=1e-4)
