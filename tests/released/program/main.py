"""A user's program, written against the first release: `python main.py PART`.

It passes on that release, commit a1c5d78. If it fails, mend the package and not the program.
"""

import json
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np

import walker_tui

PUCK_SCORE = 9.0  # over ten seeds, 12.2 at least when trained and 5.6 at most when not


def close(ours, theirs, tolerance=1e-4):
    np.testing.assert_allclose(ours, theirs, atol=tolerance, rtol=0)


def train_and_predict():
    Path("mine.yaml").write_text("env: CartPole-v1\nsteps: 8192\nseed: 3\n")
    summary = walker_tui.train("mine.yaml", lr=1e-5, backend="opencl", run_dir="run")
    assert (summary["state"], summary["steps"], summary["seed"]) == ("finished", 8192, 3)
    assert summary == json.loads(Path("run/summary.json").read_text())
    assert walker_tui.train(resume="run", steps=16_384)["steps"] == 16_384

    policy = walker_tui.load_policy(Path("run/last.safetensors"))
    env = gymnasium.make("CartPole-v1")
    observation, _ = env.reset(seed=0)
    action, state = policy.predict(observation, state=None, episode_start=None, deterministic=True)
    assert state is None and env.action_space.contains(action)
    batch = np.tile(observation, (200, 1))
    assert policy.predict(batch)[0].tolist() == [action] * 200
    assert set(policy.predict(batch, deterministic=False)[0]) == {0, 1}
    assert walker_tui.load_policy("run").predict(observation, action_masks=[0, 1])[0] == 1


def layers():
    import torch

    from walker_tui import nn

    nn.configure(opencl_min_elements=0, opencl={"max_param_cache_mb": 64})
    plain = torch.nn
    ours = plain.Sequential(
        nn.LinearReLU(5, 9), nn.LinearTanh(9, 9), nn.Linear(9, 3), nn.ReLU(), nn.Tanh()
    )
    first, second, third = (plain.Linear(*sides) for sides in [(5, 9), (9, 9), (9, 3)])
    for mine, theirs in zip(ours, (first, second, third), strict=False):
        theirs.load_state_dict(mine.state_dict())
    inputs = torch.randn(70, 5)
    outputs, expected = ours(inputs), third(second(first(inputs).relu()).tanh()).relu().tanh()
    close(outputs.detach(), expected.detach())
    (outputs.square().sum() + expected.square().sum()).backward()
    close(ours[0].weight.grad, first.weight.grad)
    stats = nn.stats()
    assert (stats.opencl_calls, stats.torch_calls) == (5, 0)
    assert stats.weights.misses and stats.weights.bytes and stats.scratch.evictions == 0


def gymnasium_ids():
    env = gymnasium.make("walker_tui/LaserWalker-v0", laser_speed=0.05, laser_range=3)
    assert env.reset(seed=0)[0][24] == 3
    for name, keys, observations in [
        ("DeviceCartPole", {"autoreset_mode": "SameStep"}, 4),
        ("DeviceWalker", {"laser_activate_after": 1}, 25),
        ("DeviceWalkerHardcore", {}, 24),
    ]:
        envs = gymnasium.make_vec(f"walker_tui/{name}-v0", 3, max_episode_steps=2, **keys)
        assert envs.reset(seed=0)[0].shape == (3, observations)
        truncations = [envs.step(envs.action_space.sample())[3].tolist() for _ in range(2)]
        assert truncations == [[False] * 3, [True] * 3]


def own_vector_env():
    import puck

    envs = gymnasium.make_vec("walker_tui/DeviceCartPole-v0", 40, env="Puck-v0")
    before, _ = envs.reset(seed=0)
    after, reward, terminated, _, _ = envs.step(np.ones(40, int))
    close(after[:, :2] - before[:, :2], [[puck.STRIDE, 0]] * 40)
    assert len(set(reward)) == 40 and not terminated.any()
    assert envs.step(np.full(40, 2))[0][:, 4].tolist() == [1] * 40


def own_env_checked():
    command = [sys.executable, "-m", "walker_tui", "check", "--env", "puck:Puck-v0", "--json"]
    report = json.loads(subprocess.run(command, stdout=subprocess.PIPE).stdout)
    assert report["passed"], report
    assert "Puck-v0" in report["checks"][-1]["section"]


def own_env_trained():
    import puck  # noqa: F401

    summary = walker_tui.train({"env": "Puck-v0"}, steps="200k")
    assert (summary["env_backend"], summary["validation"]) == ("opencl", "passed")
    assert min(summary["best_score"], summary["device_score"]) > PUCK_SCORE


if __name__ == "__main__":
    globals()[sys.argv[1]]()
    print("passed")
