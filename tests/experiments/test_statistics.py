import numpy as np
import pytest
import scipy.stats

from walker_tui.experiments.statistics import bootstrap_interval, interquartile_mean


def test_the_interquartile_mean_has_its_known_values():
    assert interquartile_mean([100, 1, 3, 2, 5, 4, 6, -50]) == 3.5
    assert interquartile_mean([1, 2, 9]) == 4 and interquartile_mean([7]) == 7
    for size in range(1, 14):
        rows = np.random.default_rng(size).normal(size=(3, size))
        assert interquartile_mean(rows) == pytest.approx(scipy.stats.trim_mean(rows, 0.25, axis=1))


def test_the_bootstrap_interval_has_its_known_values():
    # Two runs resample to 0 and to 1 a quarter of the time each.
    assert bootstrap_interval([0, 1]) == (0, 1) and bootstrap_interval([5] * 6) == (5, 5)
    scores = np.random.default_rng(0).normal(300, 10, 30)
    theirs = scipy.stats.bootstrap(
        (scores,), lambda x, axis: scipy.stats.trim_mean(x, 0.25, axis), method="percentile", rng=1
    )
    assert bootstrap_interval(scores) == pytest.approx(theirs.confidence_interval, abs=0.4)
