import numpy as np
import pytest
from helpers import on_device

from walker_tui.cl import device as device_module
from walker_tui.cl.envs import SteppedEnvs
from walker_tui.device_envs.walker import TERRAIN_POINTS
from walker_tui.study.walker_check import STATES, check_resets, check_steps, record_walks

WALKER = on_device()


@pytest.fixture(scope="module")
def stock_steps():
    return record_walks(WALKER, STATES)


def failures(findings):
    return [finding for finding in findings if not finding.passed]


def test_terrain_and_reset_agree_with_gymnasium(any_device):
    assert failures(check_resets(any_device, WALKER)) == []


def test_single_steps_agree_with_box2d(any_device, stock_steps):
    assert failures(check_steps(any_device, WALKER, stock_steps)) == []


def test_the_comparison_notices_a_weaker_motor(device, stock_steps, monkeypatch):
    source = device_module.kernel_source
    monkeypatch.setattr(
        device_module, "kernel_source", lambda name: source(name).replace("TORQUE 80", "TORQUE 70")
    )
    assert any(
        "reward" in finding.name for finding in failures(check_steps(device, WALKER, stock_steps))
    )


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
