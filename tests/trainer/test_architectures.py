from typing import get_args

import numpy as np
import pytest
import torch

from hccr_desktop import Recognizer
from hccr_desktop.models.session import open_session, run_session
from hccr_desktop.runs.loading import load_recipe
from hccr_desktop.runs.schema import Architecture, StageName
from hccr_desktop.trainer.architectures import build_network, load_architectures
from hccr_desktop.trainer.compression.gslre import plan_ranks
from hccr_desktop.trainer.export.conversion import export_onnx, load_model
from hccr_desktop.trainer.pipeline import run_stages
from hccr_desktop.trainer.profiling import count_multiply_adds
from hccr_desktop.trainer.stages import load_stages

WIDTHS = {"swift": [8, 16, 16, 16, 32, 16], "cnn9": [16] * 8, "resnet": [8, 8, 16], "incbn": [8, 8, *[32] * 7]}


def compute_torch_logits(network, images):
    with torch.no_grad():
        return network.eval()(images / 255).numpy()


@pytest.mark.parametrize("kind", WIDTHS)
def test_every_architecture_runs_the_compression_stages_and_its_onnx_matches_torch(make_context, kind):
    stages = ["train", "gslre", "adw", "share", "export"]
    overrides = {"gslre__layer_steps": 1, "gslre__speed_up": 1.5, "adw__ratios": [0.3], "train__steps": 30}
    context = make_context(
        network__kind=kind, network__widths=WIDTHS[kind], network__blocks=[1, 2, 0], stages=stages, **overrides
    )
    path = run_stages(context)
    images = context.validation_batch[0]
    expected = compute_torch_logits(context.network, images)
    as_float = run_session(
        open_session(export_onnx(context.network, 32, context.progress.labels)), images[:, 0].numpy()
    )
    as_int8 = Recognizer(path).network.compute_logits(images[:, 0].numpy())
    assert np.abs(as_float - expected).max() < 1e-3 * expected.std()
    assert np.abs(as_int8 - expected).mean() < 0.15 * expected.std()
    assert np.abs(compute_torch_logits(load_model(path).network, images) - expected).max() < 1e-3 * expected.std()


def test_cnn9_has_the_multiply_adds_of_the_paper():
    make_recipe = load_recipe("paper-cnn9")
    original = build_network(make_recipe.network, 3755)
    by_formula = plan_ranks(original, make_recipe.gslre.model_copy(update={"ranks": []}))
    decomposed = build_network(
        make_recipe.network.model_copy(update={"ranks": plan_ranks(original, make_recipe.gslre)}), 3755
    )
    assert list(by_formula.values()) == [41, 53, 73, 96, 115, 144]
    assert [round(count_multiply_adds(network, 96).dense / 1e6) for network in (original, decomposed)] == [594, 152]


@pytest.mark.parametrize(("scaled", "scales"), [(True, 18), (False, 0)])
def test_shortcut_scales_and_the_auxiliary_classifier_are_trained(make_context, scaled, scales):
    overrides = {"network__widths": WIDTHS["resnet"], "network__scaled_shortcuts": scaled, "train__steps": 3}
    context = make_context(network__kind="resnet", stages=["train", "export"], train__weight_decay=0.0, **overrides)
    before = context.network.auxiliary_classifier.weight.clone()
    run_stages(context)
    assert (
        sum(weight.item() != 1 for name, weight in context.network.named_parameters() if name.endswith("scale"))
        == scales
    )
    assert not torch.equal(before, context.network.auxiliary_classifier.weight)


def test_registries_match_the_recipe_schema():
    assert set(load_architectures()) == set(get_args(Architecture.model_fields["kind"].annotation)) == set(WIDTHS)
    assert {*load_stages(), "export"} == set(get_args(StageName))
