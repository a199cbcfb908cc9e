import pytest

from walker_tui.engine.run.history import MOST_POINTS, History


def test_history_stays_small_and_spans_the_run():
    history = History()
    for step in range(10_000):
        history.add({"steps": step, "return": float("nan") if step % 2 else 2.0 * step})
    series = history.series
    assert MOST_POINTS / 2 <= len(series["steps"]) < MOST_POINTS
    assert series["steps"][0] < 100 and series["steps"][-1] > 9800
    assert series["return"] == pytest.approx([2 * step for step in series["steps"]], abs=2)
