"""The numbers in an episode's last info."""

from pathlib import Path
from statistics import fmean

import gymnasium
import pytest
from helpers import BRIEF, read_json, read_rows
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from toy_envs import Panel

import walker_tui
from walker_tui.engine.run.remote import RemoteRun
from walker_tui.viewers.page import describe_page

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("short_stock_tests")]


def test_they_reach_both_logs_tensorboard_and_the_charts():
    walker_tui.train(env=Panel, run_dir="run", **BRIEF)
    episodes, updates = read_rows("run/training_log.csv"), read_rows("run/progress.csv")
    assert [*episodes[0]][4:] == ["info/is_success", "info/by___part.button"]
    assert all(
        (row["info/is_success"] == "1") == (row["training_return"] == "6") for row in episodes
    )
    name = "info/by___part.button"
    mean = fmean(float(row[name]) for row in episodes[-100:])
    assert float(updates[-1][name]) == pytest.approx(mean)
    assert EventAccumulator("run").Reload().Scalars(f"train/{name}")[-1].value == pytest.approx(
        mean
    )
    cards = describe_page(RemoteRun(Path("run")).read())["cards"]
    assert f"chart-{name}" in [card["id"] for card in cards]


def late_env():
    class Late(gymnasium.Env):
        """Its episodes outlast an update, and their names never end."""

        observation_space = action_space = gymnasium.spaces.Discrete(2)
        steps = 0

        def reset(self, seed=None, options=None):
            return 0, {}

        def step(self, action):
            self.steps += 1
            info = {f"n{self.steps + n}": n for n in range(12)}
            return 0, 1, self.steps % 40 == 0, False, info

    return Late()


def test_a_late_number_adds_a_column_and_loses_nothing():
    summary = walker_tui.train(env=late_env, run_dir="run", **BRIEF | {"steps": 288})
    assert summary["warnings"] == ["Only 20 numbers of `info` are logged, and not n88"]
    assert [row["info/n41"] for row in read_rows("run/progress.csv")] == ["", "1", "1"]
    assert [row["info/n81"] for row in read_rows("run/training_log.csv")] == [""] * 3 + ["1"] * 3
    assert read_json("run/live_stats.json")["history"]["info/n41"] == [None, 1, 1]
    walker_tui.train(resume="run", steps=384)
    assert [row["info/n41"] for row in read_rows("run/progress.csv")] == ["", "1", "1", "1"]
    assert not list(Path("run").glob("*.old-*"))
