from pathlib import Path

import pytest
from helpers import TINY, read_json

import walker_tui
from walker_tui.engine.evaluation.evaluator import Evaluator
from walker_tui.engine.run.diagnosis import StallDetector
from walker_tui.runs.snapshot import StockScore

pytestmark = pytest.mark.usefixtures("short_stock_tests")


def test_a_stall_is_named_until_it_ends():
    detector, returns = StallDetector(), [*range(100), *[50] * 200, 101]
    said = [detector.diagnose(value, 100, step, step / 400) for step, value in enumerate(returns)]
    assert said[150] == said[-1] == ""
    assert "stalled" in said[-2] and "step 99" in said[-2]


def test_a_lucky_first_episode_sets_no_record():
    detector, returns = StallDetector(), [1000, *range(300)]
    assert not any(detector.diagnose(x, 1 + n, n, n / 400) for n, x in enumerate(returns))


@pytest.mark.parametrize("is_solved", [False, True])
def test_a_run_shows_a_stall_unless_it_is_solved(monkeypatch, is_solved):
    monkeypatch.setattr(StallDetector, "diagnose", lambda *_: "It has stalled")
    monkeypatch.setattr(
        Evaluator, "solved", StockScore(310, 1, 2, 0, 0, None) if is_solved else None
    )
    walker_tui.train(TINY, run_dir="run")
    assert read_json("run/live_stats.json")["diagnosis"] == ("" if is_solved else "It has stalled")


@pytest.mark.slow
def test_an_exploding_kl_is_named(tiny_run):
    walker_tui.train(TINY, lr=0.05, anneal_lr=False, mini_batch_size=512, run_dir="run")
    assert "KL has exploded" in Path("run/train.log").read_text()
    assert "KL has exploded" not in (tiny_run / "train.log").read_text()
