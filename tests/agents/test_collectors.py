"""The host's collector and the device's, each against what the example's rules imply."""

import numpy as np
import pytest
from helpers import same_tensors
from parallel_envs import joint_trainer

from walker_tui.algorithms.ppo.agents.data import Acting
from walker_tui.algorithms.ppo.networks import critic_of
from walker_tui.engine.validation.comparison import TOLERANCE
from walker_tui.networks.in_numpy import forward

PLAIN = {"reward.normalise": False, "normalise_observations": False}


def rollouts_of(trainer):
    members = trainer._members
    acting = {name: Acting(each.normaliser, each.shaping(0)) for name, each in members.items()}
    joint = trainer._collector.collect(acting, 0)
    return joint, {name: member.learner.get_rollout() for name, member in members.items()}


def check_rollouts(trainer, bootstraps):
    joint, rollouts = rollouts_of(trainer)
    picker, aimer = rollouts["picker"], rollouts["aimer"]
    acted, number, action = picker.weight > 0, picker.observation.argmax(-1), picker.action[..., 0]
    assert acted[[0, 6]].sum(axis=1).tolist() == [38, 38]  # a new episode brings all of them back
    assert (joint.shares["picker"].samples, joint.shares["aimer"].samples) == (acted.sum(), 8 * 19)
    assert np.array_equal(acted[1:6], (acted & (action == number))[:5])
    assert not (action == (number - 1) % 3)[acted].any()
    assert np.array_equal(picker.reward, acted * (1 - np.abs(action - number)))
    assert np.array_equal(picker.continues[:5] > 0, acted[1:6])
    assert not picker.continues[[5, 7]].any() and not picker.bootstrap_value[:5].any()
    assert joint.shares["picker"].centred_sums[0].tolist() == np.bincount(number[acted]).tolist()
    assert [episode.length for episode in joint.episodes] == [6] * 19
    assert np.mean([each.score for each in joint.episodes]) == pytest.approx(
        joint.last_returns.mean(), abs=1e-5
    )

    real, member = aimer.weight[0] > 0, trainer._members["aimer"]
    following = (aimer.observation[:, real] + 1) % 3
    values = forward(critic_of(member.model.architecture), member.weights, following)[0][..., 0]
    gamma = trainer.config.gamma
    horizon = 1 if bootstraps else (1 - gamma**4) / (1 - gamma**6)  # two steps into the episode
    expected = [values[5] * bootstraps, values[7] * horizon]
    assert np.allclose(aimer.bootstrap_value[[5, 7]][:, real], expected, atol=1e-4)
    assert np.abs(values).max() > 0.01


@pytest.mark.parametrize("bootstraps", [True, False])
def test_rollouts_on_the_host(bootstraps):
    settings = PLAIN | {"bootstrap_time_outs": bootstraps}
    check_rollouts(joint_trainer(None, "torch", "gymnasium", **settings), bootstraps)


@pytest.mark.slow
def test_rollouts_on_the_device(any_device):
    for bootstraps in (True, False):
        settings = PLAIN | {"bootstrap_time_outs": bootstraps}
        check_rollouts(joint_trainer(any_device, "opencl", "opencl", **settings), bootstraps)


@pytest.mark.slow
def test_device_envs_under_a_learner_on_the_host(device):
    check_rollouts(joint_trainer(device, "torch", "opencl", **PLAIN), bootstraps=False)


@pytest.mark.slow
def test_each_policy_agrees_with_torch_and_resumes_exactly(device):
    first, second = (joint_trainer(device, "opencl", "opencl") for _ in range(2))
    first.iterate(0, 0.0)
    second.load(first.state())
    errors = first.prepare_check()()
    assert {"picker's advantages", "aimer's gradient of log_std"} <= errors.keys()
    assert max(errors.values()) < TOLERANCE
    for trainer in (first, second):
        trainer.iterate(1, 0.1)
    assert same_tensors(first.state(), second.state())
