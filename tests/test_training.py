"""Real training, judged by an env loop that shares no code with the product."""

import gymnasium
import numpy as np
from helpers import read_json, read_rows

import walker_tui


def test_the_walker_is_solved_in_the_stock_env(solved_run):
    summary = read_json(solved_run / "summary.json")
    assert summary["solved"] and summary["best_score"] >= 300
    assert abs(summary["best_score"] - summary["device_score"]) <= 25
    assert summary["validation"] == "passed"

    policy, env, scores = walker_tui.load_policy(solved_run), gymnasium.make("BipedalWalker-v3"), []
    for seed in range(15):
        observation, _ = env.reset(seed=seed)
        scores.append(0.0)
        ended = False
        while not ended:
            observation, reward, terminated, truncated, _ = env.step(policy.predict(observation)[0])
            scores[-1] += reward
            ended = terminated or truncated
    assert np.median(scores) >= 300


def test_torch_learns_on_a_host_env(short_stock_tests):
    settings = {
        "env": "Pendulum-v1",
        "steps": "120k",
        "gamma": 0.9,
        "lr": 3e-3,
        "epochs_per_update": 4,
    }
    walker_tui.train(settings, backend="torch", run_dir="run")
    returns = [float(row["training_return"]) for row in read_rows("run/training_log.csv")]
    assert np.mean(returns[:30]) < -1000 and np.mean(returns[-30:]) > -500
