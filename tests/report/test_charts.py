from dataclasses import replace

import pytest
from made_up import made_up_run

from walker_tui.report.charts import RETURN, plot_of


def plot_of_returns(*returns):
    history = {"steps": tuple(range(len(returns))), "training_return": returns}
    return plot_of(RETURN, replace(made_up_run(), history=history, scores=(), solved_score=None))


@pytest.mark.parametrize(
    ("returns", "labels"),
    [
        ((0.00047, 0.00058), ["0.0005", "0.00055"]),
        ((100_010, 100_090), ["100000", "100100"]),
        ((1e-12, 5e-12), ["1e-12", "2e-12", "3e-12", "4e-12", "5e-12"]),
        ((-2e30, 1e30, 1.7e308), ["-2e30", "-1e30", "0", "1e30"]),
        ((0, 0), ["-1", "-0.5", "0", "0.5", "1"]),
    ],
)
def test_an_axis_is_labelled_exactly_at_any_scale(returns, labels):
    plot = plot_of_returns(*returns)
    low, high = plot.value_range
    shares, texts = zip(*plot.value_ticks(5), strict=True)
    assert list(texts) == labels
    assert shares == pytest.approx([(float(text) - low) / (high - low) for text in texts])
