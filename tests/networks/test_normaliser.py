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
