"""Real training. A comment gives each measure's range over seeds 1 to 10."""

import json

import gymnasium
import numpy as np
import pytest
from helpers import read_json, run_cli, training_returns

import walker_tui
from walker_tui.tasks.walker.ids import HARDCORE
from walker_tui.tasks.walker.obstacles import KINDS

pytestmark = pytest.mark.slow


def test_the_walker_is_solved_in_the_stock_env(solved_run):
    """It is judged by an env loop that shares no code with the product."""
    summary = read_json(solved_run / "summary.json")
    assert summary["solved"] and summary["best_score"] >= 300  # in 1.8M to 4.0M of its 30M steps
    assert abs(summary["best_score"] - summary["device_score"]) <= 35  # 0 to 15
    assert summary["validation"] == "passed"

    policy, env, scores = walker_tui.load_policy(solved_run), gymnasium.make("BipedalWalker-v3"), []
    for seed in range(7):
        observation, _ = env.reset(seed=seed)
        scores.append(0.0)
        ended = False
        while not ended:
            observation, reward, terminated, truncated, _ = env.step(policy.predict(observation)[0])
            scores[-1] += reward
            ended = terminated or truncated
    assert np.median(scores) > 250  # untrained -92, trained 315 to 322


@pytest.mark.exhaustive
@pytest.mark.usefixtures("short_stock_tests")
def test_a_short_run_learns_to_pass_obstacles():
    settings = {"num_envs": 256, "update_interval": 8192, "mini_batch_size": 2048, "lr": 1.5e-3}
    summary = walker_tui.train(settings, env=HARDCORE, steps="4.9M", hidden=64, run_dir="run")
    assert (summary["env_backend"], summary["validation"]) == ("opencl", "passed")
    returns = training_returns("run")
    assert np.mean(returns[:200]) < -65 < np.mean(returns[-200:])  # -106 to -103, and -22 to 76

    report = json.loads(run_cli("eval", "run", "--episodes", 12, "--json").stdout)
    places = report["places"]
    assert report["mean"] > -70  # untrained -92, trained -37 to 159
    assert sum(places[kind]["reached"] for kind in KINDS) >= 8  # untrained 0, trained 20 to 95
    assert sum(counts["fell"] for counts in places.values()) == report["endings"].get("fell", 0)
