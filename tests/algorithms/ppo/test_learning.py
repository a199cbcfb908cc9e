"""Real training. A comment gives each measure's range over seeds 1 to 10."""

import numpy as np
import pytest
from helpers import read_json, training_returns
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy

import walker_tui

pytestmark = pytest.mark.usefixtures("short_stock_tests")


@pytest.mark.exhaustive
def test_torch_learns_on_a_host_env():
    settings = {"steps": "120k", "gamma": 0.9, "lr": 3e-3, "epochs_per_update": 4}
    walker_tui.train(settings, env="Pendulum-v1", backend="torch", run_dir="run")
    returns = training_returns("run")
    # The first are -1,305 to -1,169, and the last -449 to -210.
    assert np.mean(returns[:30]) < -800 < np.mean(returns[-30:])


@pytest.mark.slow
def test_cartpole_is_solved_in_the_eyes_of_stable_baselines3(cartpole_run):
    assert read_json(cartpole_run / "summary.json")["until_met"]  # in a sixth of the budget
    envs = make_vec_env("CartPole-v1", 4, seed=0)
    score, _ = evaluate_policy(walker_tui.load_policy(cartpole_run), envs, 8)
    assert score > 300  # untrained 9 to 88, trained 500


@pytest.mark.slow
@pytest.mark.parametrize(
    ("settings", "episodes"),
    [
        ({"config": "a2c", "steps": "500k"}, 50),
        (
            {
                "backend": "layers",
                "steps": "30k",
                "env_backend": "gymnasium",
                "vector": "sync",
                "lr": 2e-3,
            },
            20,
        ),
    ],
    ids=["a2c", "layers"],
)
def test_cartpole_is_learned_in_other_ways(settings, episodes):
    summary = walker_tui.train(env="CartPole-v1", run_dir="run", **settings)
    assert summary["validation"] == "passed"
    returns = training_returns("run")
    # The first are 15 to 19. The last are 167 to 500 with A2C, and 287 to 500 with the layers.
    assert np.mean(returns[:episodes]) < 60 < np.mean(returns[-episodes:])
    if layers := read_json("run/live_stats.json")["usage"]["layers"]:
        assert layers["opencl_calls"] and layers["weights"]["hits"] and layers["scratch"]["hits"]
    assert bool(layers) == (summary["backend"] == "layers")
