import json

import pytest

from hccr_desktop.runs.duration import ProbeResult, estimate_seconds, list_probe_arguments
from hccr_desktop.runs.loading import load_recipe


def test_cotrained_teacher_is_probed_and_adds_its_training_time():
    recipe = load_recipe("extended-gpu", {"train.steps": 100, "train.batch_size": 32})
    network_argument, teacher_argument = map(json.loads, list_probe_arguments(recipe))
    assert network_argument["network"]["widths"] == recipe.network.widths
    assert teacher_argument["network"]["widths"] == recipe.teacher.widths
    network, teacher = ProbeResult("", "build", 1000, 10, 15), ProbeResult("", "build", 100, 10, 15)
    assert estimate_seconds(recipe, [network, teacher]) - estimate_seconds(recipe, [network]) == pytest.approx(32)


def test_probe_argument_depends_only_on_keys_that_affect_throughput():
    (argument,) = list_probe_arguments(load_recipe("demo"))
    assert list_probe_arguments(load_recipe("demo", {"train.steps": 7})) == [argument]
    assert list_probe_arguments(load_recipe("demo", {"train.batch_size": 16})) != [argument]
