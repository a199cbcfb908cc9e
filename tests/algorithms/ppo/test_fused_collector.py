"""Rollouts that are collected wholly on the device, against stepping from the host."""

import numpy as np
import pytest
from helpers import on_device, opened
from ppo_helpers import (
    NETWORK,
    UNIT,
    WALKER,
    FromTheHost,
    OneAtATime,
    architecture_for,
    collected,
    fresh_learner,
)

from walker_tui.algorithms.ppo.networks import critic_of
from walker_tui.cl.envs import ResidentEnvs, SteppedEnvs
from walker_tui.envs.shaping import Shaping
from walker_tui.networks.in_numpy import forward
from walker_tui.networks.normaliser import Normaliser
from walker_tui.networks.policy_heads import LOG_STD
from walker_tui.tasks.walker.laser import Laser
from walker_tui.tasks.walker.shaping import WalkerShaping


def test_the_fused_rollout_is_what_stepping_gives(any_device):
    steps, envs, limit = 150, 17, 70
    learner, episodes, normaliser = collected(any_device, steps, envs, limit)
    rollout, weights = learner.get_rollout(), learner.model.weights()
    walkers = SteppedEnvs(any_device, WALKER, envs, 1, limit)
    seen, observations, ended = walkers.observe(), [], []
    for step in range(steps):
        observations.append(seen)
        assert rollout.observation[step] == pytest.approx(UNIT.apply(seen), abs=1e-4)
        after = walkers.step(rollout.action[step])
        shaped = 0.5 * np.where(after.terminated, -7.0, after.reward)
        assert rollout.reward[step] == pytest.approx(shaped, abs=1e-4)
        cut_off = ~after.terminated if step == steps - 1 else after.truncated
        (values,) = forward(critic_of(NETWORK), weights, UNIT.apply(after.final_observation))
        assert rollout.bootstrap_value[step] == pytest.approx(values[:, 0] * cut_off, abs=1e-4)
        assert (rollout.continues[step] == ~(cut_off | after.terminated)).all()
        ended += after.length[after.terminated | after.truncated].tolist()
        seen = after.observation
    assert [episode.length for episode in episodes] == ended
    assert min(ended) < limit == max(ended), "it should meet both falls and time-outs"
    assert normaliser.mean == pytest.approx(np.mean(observations, (0, 1)), abs=1e-4)
    assert normaliser.variance == pytest.approx(np.var(observations, (0, 1)), abs=1e-4)


@pytest.mark.parametrize("fused", [True, False])
@pytest.mark.parametrize("bootstrap_finish", [True, False])
def test_the_finish_line_may_count_as_a_time_out(device, fused, bootstrap_finish):
    learner, walkers = fresh_learner(device, NETWORK, 2, 2), SteppedEnvs(device, WALKER, 2, 1)
    walkers.observe()
    state = walkers.state()
    state["bodies"][:, :, :2] += np.float32([[[84.5, 1]], [[-5, 1]]])  # off each end of the course
    walkers.load(state)
    shaping = WalkerShaping(fall=-7.0, bootstrap_finish=bootstrap_finish)
    collector = OneAtATime(learner, walkers, shaping) if fused else FromTheHost(learner, walkers)
    collector.collect(UNIT, 0, shaping)
    rollout = learner.rollout.read()
    assert rollout.continues[0].tolist() == [0, 0]
    assert (rollout.reward[0] == -7).tolist() == [False, True]
    assert (rollout.bootstrap_value[0] != 0).tolist() == [bootstrap_finish, False]


@pytest.mark.exhaustive
def test_the_kernel_shapes_rewards_as_the_host_does(device):
    kind = on_device(laser=Laser(5, 0.3, 0.02, 0.0))
    learner = fresh_learner(device, architecture_for(kind), 40, 17)
    shaping = WalkerShaping(
        scale=0.5,
        step_bonus=0.01,
        bonus_cap=0.2,
        fall=-7.0,
        bootstrap_finish=True,
        metre_bonus=20.0,
        chase_bonus=0.1,
        chase_after=5,
        fall_bonus_scale=0.25,
        metre_cost=3.0,
    )
    collector = OneAtATime(learner, ResidentEnvs(device, kind, 17, 1), shaping)
    collector.collect(Normaliser.identity(25), 0, shaping)
    rollout, stepped, bonuses = learner.get_rollout(), SteppedEnvs(device, kind, 17, 1), []
    stepped.observe()
    for action, reward in zip(rollout.action, rollout.reward, strict=True):
        after = stepped.step(action)
        assert reward == pytest.approx(shaping.rewards(after), abs=1e-4)
        plain = np.where(after.info["fell"], -7, after.reward - 3 * after.info["metres"])
        bonuses += (2 * reward - plain).tolist()
    assert {0.01, 0.11, 0.2, 0.0025} <= {round(bonus, 4) for bonus in bonuses}


def test_choices_are_drawn_with_their_probabilities(any_device):
    kind = on_device("CartPole-v1")
    network = architecture_for(kind, activation="tanh")
    learner, (head,) = fresh_learner(any_device, network, 64, 100), network.actor.heads
    weights = learner.model.weights()
    weights[head.weight][:], weights[head.bias][:] = 0, np.log([0.2, 0.8])
    learner.model.set_weights(weights)
    collector = OneAtATime(learner, ResidentEnvs(any_device, kind, 100, 1), Shaping())
    collector.collect(Normaliser.identity(4), 0, Shaping())
    rollout = learner.get_rollout()
    assert rollout.action.mean() == pytest.approx(0.8, abs=0.02)
    assert np.exp(rollout.log_prob) == pytest.approx(0.2 + 0.6 * rollout.action[..., 0], abs=1e-5)


def test_action_noise_is_standard_normal_and_independent(device):
    learner, _, _ = collected(device, 64, 256)
    rollout, weights = learner.rollout.read(), learner.model.weights()
    (mean,) = forward(NETWORK.actor, weights, rollout.observation)
    noise = (rollout.action - mean) / np.exp(weights[LOG_STD])
    assert [np.mean(noise**power) for power in (1, 2, 4)] == pytest.approx([0, 1, 3], abs=0.08)
    for axis in range(3):
        assert abs(np.mean(noise * np.roll(noise, 1, axis))) < 0.02


@pytest.mark.slow
def test_the_lane_width_does_not_change_the_draws():
    wide, narrow = (collected(opened(lanes=n), 1, 17)[0].rollout.read() for n in (None, 1))
    assert wide.action == pytest.approx(narrow.action, abs=1e-3)
