"""Device envs as Gymnasium's vector envs."""

import subprocess
import sys

import gymnasium
import numpy as np
import pytest

from walker_tui.tasks.walker.ids import LASER_WALKER


@pytest.mark.parametrize("imports", ["walker_tui, gymnasium", "gymnasium, walker_tui"])
def test_our_ids_are_registered_in_either_order_of_imports(imports):
    script = f"import {imports}; print(gymnasium.spec({LASER_WALKER!r}).max_episode_steps)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "1600\n"


def test_the_vector_env_resets_a_step_late_as_gymnasium_expects():
    envs = gymnasium.make_vec("walker_tui/DeviceCartPole-v0", 17, max_episode_steps=12)
    envs = gymnasium.wrappers.vector.RecordEpisodeStatistics(envs)
    first, _ = envs.reset(seed=1)
    envs.action_space.seed(0)
    ended, lengths = np.zeros(17, bool), []
    for _ in range(60):
        seen, reward, terminated, truncated, info = envs.step(envs.action_space.sample())
        assert seen in envs.observation_space and (reward == ~ended).all()
        assert (np.abs(seen[ended]) <= 0.05).all() and (np.abs(seen[terminated, 2]) > 0.2).all()
        ended = terminated | truncated
        lengths += info["episode"]["l"][ended].tolist() if ended.any() else []
    assert min(lengths) < max(lengths) == 12
    assert (envs.reset(seed=1)[0] == first).all() and (envs.reset()[0] != first).all()


@pytest.mark.slow
def test_the_vector_walker_can_reset_in_the_same_step():
    settings = {"autoreset_mode": "SameStep", "max_episode_steps": 30, "laser_activate_after": 5}
    envs = gymnasium.make_vec("walker_tui/DeviceWalker-v0", 3, **settings)
    envs.reset(seed=0)
    for _ in range(30):
        seen, _, _, truncated, info = envs.step(np.zeros((3, 4)))
    assert seen.shape == (3, 25) and truncated.all() and info["_final_obs"].all()
    assert seen[:, -1] == pytest.approx(2) and all(final[-1] < 1.8 for final in info["final_obs"])
