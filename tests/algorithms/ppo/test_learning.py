"""Real training. A comment gives each measure's range over seeds 1 to 10."""

import numpy as np
import pytest
from helpers import read_json, training_returns
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy

import walker_tui

pytestmark = pytest.mark.usefixtures("short_stock_tests")


@pytest.mark.slow
def test_torch_learns_on_a_host_env():
    settings = {"steps": "80k", "gamma": 0.9, "lr": 3e-3, "epochs_per_update": 4}
    walker_tui.train(settings, env="Pendulum-v1", backend="torch", run_dir="run")
    returns = training_returns("run")
    assert np.mean(returns[:30]) < -1000 and np.mean(returns[-30:]) > -500


def test_cartpole_is_solved_in_the_eyes_of_stable_baselines3(cartpole_run):
    assert read_json(cartpole_run / "summary.json")["until_met"]  # in a sixth of the budget
    envs = make_vec_env("CartPole-v1", 4, seed=0)
    score, _ = evaluate_policy(walker_tui.load_policy(cartpole_run), envs, 8)
    assert score > 300  # untrained 9 to 88, trained 500


@pytest.mark.slow
@pytest.mark.parametrize(
    "settings",
    [
        {"config": "a2c", "steps": "500k"},
        {
            "backend": "layers",
            "steps": "30k",
            "env_backend": "gymnasium",
            "vector": "sync",
            "lr": 2e-3,
        },
    ],
    ids=["a2c", "layers"],
)
def test_cartpole_is_learned_in_other_ways(settings):
    summary = walker_tui.train(env="CartPole-v1", run_dir="run", **settings)
    assert summary["best_score"] > 200 and summary["validation"] == "passed"
    if layers := read_json("run/live_stats.json")["usage"]["layers"]:
        assert layers["opencl_calls"] and layers["weights"]["hits"] and layers["scratch"]["hits"]
    assert bool(layers) == (summary["backend"] == "layers")
