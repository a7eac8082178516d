import copy
from itertools import pairwise

import onnx
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

from hccr_desktop.models.archive import ONNX_MEMBER, read_member
from hccr_desktop.trainer.architectures.layers import get_weighted_layers
from hccr_desktop.trainer.compression import adw, gslre
from hccr_desktop.trainer.compression.cra import CraOutput, find_max_pruning_ratio, mask_smallest_weights, run_cra
from hccr_desktop.trainer.compression.gptq import round_with_gptq
from hccr_desktop.trainer.compression.weight_sharing import run_share
from hccr_desktop.trainer.export.conversion import load_model
from hccr_desktop.trainer.loop import Objective, run_phase
from hccr_desktop.trainer.pipeline import run_stages


def copy_weights(context):
    return {name: layer.weight.detach().clone() for name, layer in get_weighted_layers(context.network).items()}


@given(st.integers(2, 9), st.integers(2, 9), st.sampled_from([3, 5]), st.sampled_from([1, 2]))
def test_full_rank_decomposition_equals_the_original_layer(inputs, outputs, kernel, stride):
    torch.manual_seed(0)
    original = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False)
    images = torch.randn(2, inputs, 9, 8)
    full_rank = kernel * min(inputs, outputs)
    assert torch.allclose(gslre.decompose_convolution(original, full_rank)(images), original(images), atol=1e-4)
    assert not torch.allclose(gslre.decompose_convolution(original, full_rank - 2)(images), original(images), atol=1e-4)


@pytest.mark.parametrize("supervision", ["global", "local"])
def test_gslre_updates_only_the_trainable_blocks(make_context, monkeypatch, supervision):
    changed_blocks = {}

    def record_changes(context, phase, objective):
        before = copy.deepcopy(context.network.state_dict())
        run_phase(context, phase, objective)
        after = context.network.state_dict()
        changed_blocks[phase] = {
            ".".join(name.split(".")[:2]) for name in before if not torch.equal(before[name], after[name])
        }

    monkeypatch.setattr(gslre, "run_phase", record_changes)
    gslre.run_gslre(make_context(gslre__supervision=supervision))
    final_changes = changed_blocks.pop("gslre")
    layers = [phase.removeprefix("gslre ") for phase in changed_blocks]
    assert len(layers) == 6
    for count, changed in enumerate(changed_blocks.values(), 1):
        assert changed == set(layers[:count] if supervision == "global" else [layers[count - 1]])
    assert final_changes > {*layers, "features.0", "classifier.weight"}


@pytest.mark.parametrize(("threshold", "freeze_step"), [("adaptive", 12), ("fixed", 0)])
def test_adw_threshold_rises_then_freezes_and_pruned_weights_stay_zero(
    make_context, monkeypatch, threshold, freeze_step
):
    context, zeros = make_context(adw__ratios=[0.6], adw__threshold=threshold), []
    on_after_step = adw._PruningObjective.on_after_step

    def record_zeros(self, completed_steps):
        on_after_step(self, completed_steps)
        zeros.append(torch.cat([weight.flatten() == 0 for weight in copy_weights(context).values()]))

    monkeypatch.setattr(adw._PruningObjective, "on_after_step", record_zeros)
    adw.run_adw(context)
    assert len(zeros) == 20
    assert all((earlier <= later).all() for earlier, later in pairwise(zeros))
    assert torch.equal(zeros[max(freeze_step - 1, 0)], zeros[-1])
    assert (zeros[5].float().mean() == pytest.approx(0.3, abs=0.01)) == (threshold == "adaptive")
    for name, points in context.progress.get_output(adw.AdwOutput).thresholds.items():
        steps, thresholds = zip(*points, strict=True)
        assert list(thresholds) == sorted(thresholds) and thresholds[-1] > 0 and steps[-1] == freeze_step
        assert (copy_weights(context)[name] == 0).float().mean() == pytest.approx(0.6, abs=0.01)


def test_cra_respects_its_tolerance_and_restores_the_weights(make_context):
    context = make_context(cra__tolerance=2.0)
    run_phase(context, "train", Objective(context, context.recipe.train))
    before, baseline_top1 = copy_weights(context), context.evaluate_network().top1
    run_cra(context)
    assert all(torch.equal(before[name], weight) for name, weight in copy_weights(context).items())
    ratios = context.progress.get_output(CraOutput).ratios
    assert max(ratios.values()) > 0 and min(ratios.values()) < 0.9
    for name, layer in get_weighted_layers(context.network).items():
        layer.weight.data.masked_fill_(
            mask_smallest_weights(before[name], round(ratios[name] * before[name].numel())), 0
        )
        assert context.evaluate_network().top1 >= baseline_top1 - 0.02
        layer.weight.data.copy_(before[name])
    assert find_max_pruning_ratio([(0, 0), (0.2, 0.1), (0.4, 0.11)], 0.1) == 0.2


def test_weight_sharing_limits_distinct_values_and_keeps_zeros(make_context):
    context = make_context(adw__ratios=[0.5], share__convolution_bits=4, share__linear_bits=3)
    adw.run_adw(context)
    before = copy_weights(context)
    run_share(context)
    for name, weight in copy_weights(context).items():
        assert 2 < len(weight.unique()) <= (16 if weight.dim() == 4 else 8)
        assert not weight[before[name] == 0].any()


@given(st.integers(0, 999))
def test_gptq_has_a_lower_output_error_than_plain_rounding(seed):
    torch.manual_seed(seed)
    inputs, weight, step = torch.randn(200, 24) @ torch.randn(24, 24), torch.randn(40, 24), torch.tensor(0.5)
    with_gptq, plain = (round_with_gptq(weight, step, hessian) for hessian in (inputs.T @ inputs, None))
    assert (inputs @ (with_gptq - weight).T).norm() < 0.9 * (inputs @ (plain - weight).T).norm()


def test_rank_of_zero_skips_the_layer(make_context):
    context = make_context(gslre__ranks=[0, 6, 0, 0, 9, 0])
    gslre.run_gslre(context)
    assert list(context.progress.architecture.ranks.values()) == [6, 9]


def test_uniform_codebooks_keep_zeros_and_are_exported_without_further_rounding(make_context):
    overrides = {"adw__ratios": [0.3], "share__spacing": 0.6, "network__widths": [8, 16, 16, 16, 16, 40, 40, 32]}
    context = make_context(stages=["adw", "share", "export"], **overrides)
    adw.run_adw(context)
    before = copy_weights(context)
    path = run_stages(context)
    graph = onnx.load_model_from_string(read_member(path, ONNX_MEMBER)).graph
    initializers = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer}
    loaded = get_weighted_layers(load_model(path).network)
    for name, weight in copy_weights(context).items():
        codes = torch.tensor(initializers[f"{name}.weight_quantized"])
        assert 2 < len(codes.unique()) == len(weight.unique()) < (32 if weight.numel() > 10_000 else 128)
        assert not codes[before[name] == 0].any()
        torch.testing.assert_close(loaded[name].weight, weight)
