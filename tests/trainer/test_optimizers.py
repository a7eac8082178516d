from itertools import pairwise

import pytest
import torch

from hccr_desktop.runs.schema import Optimization
from hccr_desktop.trainer.optimizers import create_optimizers, create_scheduler


def list_learning_rates(settings, completed_steps=0):
    optimizer = torch.optim.SGD([torch.zeros(1)], settings.rate)
    scheduler = create_scheduler(optimizer, settings, completed_steps)
    rates = []
    for _ in range(completed_steps, settings.steps):
        rates.append(optimizer.param_groups[0]["lr"])
        optimizer.step()
        scheduler.step()
    return rates


@pytest.mark.parametrize(
    ("overrides", "final_rate"),
    [
        ({}, 0.0),
        ({"last_rate": 0.001}, 0.001),
        ({"last_rate": 0.02}, 0.004),
        ({"schedule": "steps", "tenfold_every": 600}, 0.0004),
        ({"schedule": "exponential", "tenfold_every": 1000}, 0.0004),
    ],
)
def test_rate_warms_up_then_decays_and_never_exceeds_its_peak(overrides, final_rate):
    settings = Optimization(steps=1000, rate=0.004, **overrides)
    rates = list_learning_rates(settings)
    peak_index = rates.index(max(rates))
    assert peak_index == 50 and 0.0035 < rates[peak_index] <= 0.004
    assert all(earlier < later for earlier, later in pairwise(rates[: peak_index + 1]))
    assert all(earlier >= later for earlier, later in pairwise(rates[peak_index:]))
    assert rates[-1] == pytest.approx(final_rate, abs=1e-5)
    assert list_learning_rates(settings, completed_steps=700) == rates[700:]


def test_adam_preserves_classifier_rows_absent_from_batch():
    network = torch.nn.ModuleDict({"classifier": torch.nn.Linear(4, 2)})
    weight = network.classifier.weight
    before = weight.detach().clone()
    (optimizer,) = create_optimizers(network, Optimization(), torch.float32)
    for _ in range(30):
        weight.grad = torch.tensor([[-1e-3], [1e-6]]).repeat(1, 4)
        optimizer.step()
    present, absent = (weight - before).abs().mean(1)
    assert absent < 0.1 * present
