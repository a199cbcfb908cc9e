"""Running means and variances."""

import numpy as np
import pytest

from walker_tui.networks.normaliser import Normaliser


def test_the_normaliser_agrees_with_numpy():
    batches = np.random.default_rng(0).normal(100, 3, (5, 40, 2))
    normaliser = Normaliser.identity(2)
    for batch in batches:
        centred = batch - normaliser.mean
        normaliser = normaliser.updated(len(batch), centred.sum(0), (centred**2).sum(0))
    assert normaliser.mean == pytest.approx(batches.mean((0, 1)))
    assert normaliser.variance == pytest.approx(batches.var((0, 1)))


def test_a_layer_is_carried_over_to_a_new_normaliser_but_its_weights_never_grow():
    random = np.random.default_rng(0)
    weight, bias, seen = (random.normal(size=shape) for shape in ((4, 2), 4, (5, 2)))
    old = Normaliser(np.array([1.0, -2.0]), np.array([4.0, 1.0]), 10)
    narrower = Normaliser(np.array([0.5, 1.0]), np.array([1.0, 0.5]), 20)
    new_weight, new_bias = narrower.carry_over(weight, bias, old)
    outputs = narrower.apply(seen) @ new_weight.T + new_bias
    assert outputs == pytest.approx(old.apply(seen) @ weight.T + bias, abs=1e-5)

    wider = Normaliser(narrower.mean, 100 * old.variance, 20)
    new_weight, new_bias = wider.carry_over(weight, bias, old)
    assert np.array_equal(new_weight, weight)
    assert new_weight @ wider.apply(old.mean) + new_bias == pytest.approx(bias, abs=1e-5)
