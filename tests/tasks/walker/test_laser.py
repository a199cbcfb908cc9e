"""The beam that chases a walker, on Box2D and on the device."""

import gymnasium
import numpy as np
import pytest
from helpers import TINY, failures, on_device, play_episode, read_rows

import walker_tui
from walker_tui.tasks.walker.checks import QUICK_LASER, check_laser, record_walks
from walker_tui.tasks.walker.config import WalkerConfig
from walker_tui.tasks.walker.ids import LASER_WALKER


def test_the_beam_follows_its_rule_and_is_drawn():
    keys = {"laser_activate_after": 3, "laser_range": 1, "laser_speed": 0.1}
    env = gymnasium.make(LASER_WALKER, render_mode="rgb_array", laser_acceleration=0.01, **keys)
    seen, _ = env.reset(seed=0)
    beams, terminated = [], False
    while not terminated:
        seen, reward, terminated, _, info = env.step(np.zeros(4, np.float32))
        beams.append(env.unwrapped.hull.position.x - seen[-1])
        red = np.flatnonzero((env.render() == (255, 0, 0)).all(axis=(0, 2)))
        if len(beams) <= 3:
            assert (seen[-1], len(red)) == (pytest.approx(1), 0)
        else:
            assert red[-1] == pytest.approx(30 * (beams[-1] - env.unwrapped.scroll), abs=2)
    assert np.diff(beams[2:]) == pytest.approx(0.1 + 0.01 * np.arange(len(beams) - 3), abs=1e-5)
    assert (reward, info["laser_hit"], seen[-1] <= 0) == (-100, True, True)


@pytest.mark.slow
@pytest.mark.first_runtime_in_ci
def test_the_device_laser_is_compared_with_the_wrapper(device, plant_fault):
    kind = on_device(laser=QUICK_LASER)
    stock = record_walks(kind, 1000)
    assert failures(check_laser(device, kind, stock)) == []
    plant_fault("(moves - 1.0f)", "moves")
    assert "distance, mean error" in failures(check_laser(device, kind, stock))


def test_a_laser_that_can_never_activate_is_off():
    assert WalkerConfig(laser_activate_after=1599).laser
    assert not WalkerConfig(laser_activate_after=1600).laser
    assert not WalkerConfig(laser_activate_after=50, max_steps=50).laser


@pytest.mark.usefixtures("short_stock_tests")
@pytest.mark.parametrize(
    "env_backend", [pytest.param("opencl", marks=pytest.mark.slow), "gymnasium"]
)
@pytest.mark.slow
def test_a_laser_run_logs_the_beam_and_scores_without_the_bonuses(env_backend):
    laser = {"laser_activate_after": 5, "laser_range": 0.3, "laser_speed": 0.02, "steps": 2048}
    bonuses = {"reward": {"step_coef": 50, "max_progress_bonus": 50}, "env_backend": env_backend}
    summary = walker_tui.train(TINY | laser | bonuses, env=LASER_WALKER, run_dir="run")
    for row in read_rows("run/training_log.csv"):
        speed = 0.02 + WalkerConfig().laser_acceleration * (int(row["length"]) - 6)
        assert float(row["laser_speed"]) == pytest.approx(speed)
        assert float(row["training_return"]) < 10
    assert -110 < summary["best_score"] < -90
    assert play_episode(walker_tui.load_policy("run"), 0).ending == "caught"
