"""Real training, with the default settings."""

import json

import pytest
from helpers import run_cli

import walker_tui

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    "env",
    ["LunarLander-v3", pytest.param("LunarLanderContinuous-v3", marks=pytest.mark.exhaustive)],
)
def test_the_lander_learns_to_land_in_the_stock_env(env):
    summary = walker_tui.train(env=env, seed=101, run_dir="run")
    assert (summary["env_backend"], summary["validation"]) == ("opencl", "passed")
    assert summary["best_score"] >= 260
    assert abs(summary["best_score"] - summary["device_score"]) <= 20

    report = json.loads(run_cli("eval", "run", "--episodes", 20, "--json").stdout)
    assert report["endings"]["landed"] >= 16
