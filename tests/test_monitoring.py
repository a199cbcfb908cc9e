import pytest

from walker_tui.engine.diagnosis import Diagnostician
from walker_tui.engine.history import MOST_POINTS, History


def test_history_stays_small_and_spans_the_run():
    history = History()
    for step in range(10_000):
        history.add({"steps": step, "return": float("nan") if step % 2 else 2.0 * step})
    series = history.series
    assert MOST_POINTS / 2 <= len(series["steps"]) < MOST_POINTS
    assert series["steps"][0] < 100 and series["steps"][-1] > 9800
    assert series["return"] == pytest.approx([2 * step for step in series["steps"]], abs=2)


def diagnoses(returns, kl=0.01, solved=False):
    doctor = Diagnostician()
    return [
        doctor.diagnose({"training_return": value, "approx_kl": kl}, step, step / 400, solved)
        for step, value in enumerate(returns)
    ]


def test_a_stall_is_named_until_it_ends():
    said = diagnoses([*range(100), *[50] * 200, 101])
    assert said[150] == said[-1] == ""
    assert "stalled" in said[-2] and "step 99" in said[-2]
    assert not any(diagnoses([*range(100), *[50] * 200], solved=True))


def test_an_exploding_kl_is_named():
    assert "KL has exploded" in diagnoses(range(10), kl=0.3)[-1]
