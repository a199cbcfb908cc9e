"""Episodes of a device env, stepped from the host."""

import numpy as np
from helpers import on_device

from walker_tui.cl.envs import SteppedEnvs
from walker_tui.tasks.walker.device_env import TERRAIN_POINTS

WALKER = on_device()


def test_no_two_episodes_share_a_terrain(device):
    terrains = []
    for seed in (1, 2):
        walkers = SteppedEnvs(device, WALKER, 20, seed, step_limit=1)
        walkers.observe()
        for _ in range(3):
            terrains.extend(walkers.state()["terrain"])
            assert walkers.step(np.zeros((20, 4))).truncated.all()
    assert len(np.unique(terrains, axis=0)) == 120


def test_only_a_finished_env_is_reset(any_device):
    walkers = SteppedEnvs(any_device, WALKER, 5, 1)
    walkers.observe()
    before = walkers.state()
    before["bodies"][3, :, 0] += 84.5  # past the finish line
    before["terrain"][3, :TERRAIN_POINTS] = before["terrain"][3, 0]
    walkers.load(before)
    after, state = walkers.step(np.zeros((5, 4))), walkers.state()
    assert after.terminated.tolist() == [False, False, False, True, False]
    assert abs(after.reward[3]) < 1, "finishing is no fall, and gives no bonus"
    assert state["steps"].tolist() == [1, 1, 1, 0, 1]
    assert (state["terrain"] != before["terrain"]).any(axis=1).tolist() == after.terminated.tolist()
