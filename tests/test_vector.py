"""Device envs as Gymnasium's vector envs."""

import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ClosedEnvironmentError, ResetNeeded
from gymnasium.wrappers import vector as wrappers

from walker_tui.errors import InputError
from walker_tui.tasks.walker.ids import LASER_WALKER


@pytest.mark.parametrize("imports", ["walker_tui, gymnasium", "gymnasium, walker_tui"])
def test_our_ids_are_registered_in_either_order_of_imports(imports):
    script = f"import {imports}; print(gymnasium.spec({LASER_WALKER!r}).max_episode_steps)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "1600\n"


def test_the_vector_env_resets_a_step_late_as_gymnasium_expects():
    envs = gymnasium.make_vec("walker_tui/DeviceCartPole-v0", 17, max_episode_steps=12)
    envs = wrappers.RecordEpisodeStatistics(envs)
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


def poles(count=3, **settings):
    return gymnasium.make_vec("walker_tui/DeviceCartPole-v0", count, **settings)


def play(envs, seed, steps=40):
    """Every observation of several episodes, as [step, env, ...]."""
    push = np.ones(envs.action_space.shape, envs.action_space.dtype)
    return np.array([envs.reset(seed=seed)[0], *(envs.step(push)[0] for _ in range(steps))])


@pytest.mark.parametrize(
    ("name", "lanes"),
    [
        ("CartPole", None),
        pytest.param("CartPole", 1, marks=pytest.mark.slow),
        pytest.param("WalkerHardcore", None, marks=pytest.mark.slow),
    ],
)
def test_an_envs_episodes_depend_on_its_own_seed_alone(name, lanes):
    settings = {"max_episode_steps": 15, "opencl": {"lanes": lanes}}
    envs = gymnasium.make_vec(f"walker_tui/Device{name}-v0", 18, **settings)
    counted = play(envs, 5)
    assert len({first.tobytes() for first in counted[0]}) == 18
    assert (play(envs, np.arange(5, 23)) == counted).all()
    mixed = play(envs, [6, None, 2**70, *[5] * 15])
    assert (mixed[:, [0, 3, 17]] == counted[:, [1, 0, 0]]).all()
    assert (mixed[0, 1] != counted[0, 1]).any()


def test_envs_without_a_seed_differ():
    assert len({each.tobytes() for _ in range(2) for each in poles().reset()[0]}) == 6


@pytest.mark.parametrize("mode", ["NextStep", "Disabled"])
def test_a_reset_mask_leaves_the_other_envs_playing(mode):
    by_itself, by_hand = poles(autoreset_mode="SameStep"), poles(autoreset_mode=mode)
    expected, alone = play(by_itself, 0), 0
    by_hand.reset(seed=0)
    for step in range(1, len(expected)):
        seen, reward, ended, _, _ = by_hand.step([1, 1, 1])
        if ended.any():
            seen, _ = by_hand.reset(options={"reset_mask": ended})
        alone += ended.sum() == 1
        assert seen == pytest.approx(expected[step], abs=1e-6) and reward.all()
    assert alone


def test_steps_out_of_order_are_refused():
    envs = poles(autoreset_mode="Disabled", max_episode_steps=1)
    with pytest.raises(ResetNeeded, match="before step"):
        envs.step([0, 0, 0])
    with pytest.raises(ResetNeeded, match="every env once"):
        envs.reset(options={"reset_mask": np.array([True, False, False])})
    with pytest.raises(ResetNeeded, match="env 0 has ended"):
        play(envs, 0)
    envs.close()
    envs.close()
    for use in (envs.reset, lambda: envs.step([0, 0, 0])):
        with pytest.raises(ClosedEnvironmentError):
            use()


def test_bad_input_is_refused_and_changes_nothing():
    envs = poles()
    expected = play(envs, 0, steps=1)
    envs.reset(seed=0)
    for actions, complaint in [
        ([0, 7, 0], r"env 1's action 7 is not in Discrete\(2\)"),
        ([0, 0, -1], "env 2's action -1"),
        ([0.5, 0, 0], "action 0.5"),
        ([np.nan, 0, 0], "action nan"),
        ([0, 0], r"shape \(3,\), not \(2,\)"),
        ([[0], [0], [0]], "shape"),
        (["0", "1", "0"], "numbers"),
        ([0, [0], 0], "numbers"),
        (None, "numbers"),
    ]:
        with pytest.raises(InputError, match=complaint):
            envs.step(actions)
    for arguments, complaint in [
        ({"seed": [1, 2]}, "2 seeds were given for 3 envs"),
        ({"seed": -1}, "not -1"),
        ({"seed": [1, 2, 0.5]}, "not 0.5"),
        ({"options": {"low": 0}}, "not low"),
        ({"options": {"reset_mask": np.arange(3)}}, "3 bools"),
        ({"options": {"reset_mask": np.ones(2, bool)}}, "3 bools"),
    ]:
        with pytest.raises(InputError, match=complaint):
            envs.reset(**arguments)
    assert (envs.step([1, 1, 1])[0] == expected[1]).all()


@pytest.mark.slow
def test_a_box_action_is_clipped_as_the_twin_clips_it_unless_it_is_nan():
    envs = gymnasium.make_vec("walker_tui/DeviceWalkerHardcore-v0", 2)
    envs.reset(seed=[0, 0])
    seen, reward, *_ = envs.step([[1, -1, 1, 0], [9, -9, np.inf, 0]])
    assert (seen[0] == seen[1]).all() and reward[0] == reward[1]
    with pytest.raises(InputError, match="env 1's action"):
        envs.step([[0, 0, 0, 0], [0, 0, np.nan, 0]])


def test_gymnasiums_wrappers_work_on_it():
    envs = wrappers.RecordEpisodeStatistics(poles(max_episode_steps=4))
    envs = wrappers.NormalizeReward(wrappers.NormalizeObservation(envs))
    envs = wrappers.DictInfoToList(wrappers.FlattenObservation(envs))
    envs.reset(seed=[1, 2, 3])
    for _ in range(4):
        seen, *_, infos = envs.step(envs.action_space.sample())
    assert seen in envs.observation_space and [info["episode"]["r"] for info in infos] == [4] * 3
