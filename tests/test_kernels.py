"""The PPO kernels, on every device and at both lane widths."""

import os
from dataclasses import replace

import numpy as np
import pytest
import torch
from helpers import on_device, same_tensors

from walker_tui.cl.envs import ResidentEnvs, SteppedEnvs
from walker_tui.cl.learner import DeviceLearner
from walker_tui.cl.rollout import FusedCollector
from walker_tui.cl.runtime import list_devices
from walker_tui.config.schema import Config
from walker_tui.engine.host_collector import HostCollector
from walker_tui.engine.schedules import update_settings
from walker_tui.engine.torch_learner import TorchLearner, evened_out
from walker_tui.model.network import LOG_STD, Architecture
from walker_tui.model.normaliser import Normaliser
from walker_tui.model.ppo import LearnerState
from walker_tui.model.recipe import Laser
from walker_tui.model.shaping import Shaping
from walker_tui.study.learner_check import check_learner, shapes_for

WALKER = on_device()
SHAPES = shapes_for(WALKER.facts)
NETWORK = SHAPES[0].architecture
UNIT = Normaliser.identity(24)


def fresh_state(architecture: Architecture):
    weights = architecture.initial_weights(np.random.default_rng(0), log_std=-0.5)
    return LearnerState(weights, architecture.zeros(), architecture.zeros(), 0)


def collected(device, steps, envs, step_limit=1600):
    learner = DeviceLearner(device, NETWORK, steps, envs)
    learner.load(fresh_state(NETWORK))
    collector = FusedCollector(learner, ResidentEnvs(device, WALKER, envs, 1, step_limit))
    return learner, *collector.collect(UNIT, 0, Shaping(0.5, -7.0))


def test_the_wanted_runtimes_are_present():
    platforms = " ".join(device.platform for device in list_devices())
    assert platforms
    assert [n for n in os.environ.get("TEST_PLATFORMS", "").split(",") if n not in platforms] == []


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_every_stage_agrees_with_torch(device, shape):
    finding = check_learner(device, shape)
    assert finding.passed, finding


@pytest.mark.parametrize("optimiser", ["adam", "muon"])
def test_ten_steps_agree_with_torch(any_device, optimiser):
    learner, _, _ = collected(any_device, 10, 17)
    twin = TorchLearner(NETWORK)
    twin.load(learner.state())
    twin.accept(learner.rollout.read())
    settings = update_settings(
        Config(epochs_per_update=10, mini_batch_size=170, optimiser=optimiser), lr=1e-3
    )
    ours, theirs = (each.update(settings, np.random.default_rng(0)) for each in (learner, twin))
    assert ours.losses == pytest.approx(theirs.losses, rel=1e-3, abs=1e-5)
    assert ours.explained_variance == pytest.approx(theirs.explained_variance, abs=1e-3)
    for name, weight in twin.weights().items():
        assert learner.weights()[name] == pytest.approx(weight, abs=1e-4), name
        assert np.abs(weight - fresh_state(NETWORK).weights[name]).max() > 1e-3, name


def test_muon_evens_out_singular_values_and_keeps_their_vectors():
    left, right = (torch.linalg.qr(torch.randn(rows, 5))[0] for rows in (9, 6))
    evened = evened_out(left * torch.tensor([1, 0.5, 0.2, 0.1, 0.03]) @ right.T)
    core = left.T @ evened @ right
    assert core.diag().numpy() == pytest.approx(1, abs=0.35)
    assert (core - core.diag().diag()).numpy() == pytest.approx(0, abs=1e-4)


def test_the_noise_stops_at_its_floor(device):
    learner, _, _ = collected(device, 10, 17)
    settings = replace(update_settings(Config(), lr=0.1), min_log_std=-0.55)
    learner.update(settings, np.random.default_rng(0))
    assert {round(x, 2) for x in learner.weights()[LOG_STD].tolist()} == {-0.55, -0.4}


def test_a_trial_changes_no_state(device):
    learner, _, _ = collected(device, 10, 17)
    learner.trial(update_settings(Config(), 1.0), np.ones((10, 17), bool))
    state, expected = learner.state(), fresh_state(NETWORK)
    assert same_tensors(state.weights, expected.weights)
    assert same_tensors(state.adam_means, expected.adam_means)
    assert state.adam_steps == 0


def test_the_fused_rollout_is_what_stepping_gives(any_device):
    steps, envs, limit = 150, 17, 70
    learner, episodes, normaliser = collected(any_device, steps, envs, limit)
    rollout, weights = learner.rollout.read(), learner.weights()
    walkers = SteppedEnvs(any_device, WALKER, envs, 1, limit)
    seen, observations, ended = walkers.observe(), [], []
    for step in range(steps):
        observations.append(seen)
        assert rollout.observation[step] == pytest.approx(UNIT.apply(seen), abs=1e-4)
        after = walkers.step(rollout.action[step])
        shaped = 0.5 * np.where(after.terminated, -7.0, after.reward)
        assert rollout.reward[step] == pytest.approx(shaped, abs=1e-4)
        cut_off = ~after.terminated if step == steps - 1 else after.truncated
        tail = NETWORK.forward(weights, "critic", UNIT.apply(after.final_observation))[:, 0]
        assert rollout.tail_value[step] == pytest.approx(tail * cut_off, abs=1e-4)
        assert (rollout.carries_on[step] == ~(cut_off | after.terminated)).all()
        ended += after.length[after.terminated | after.truncated].tolist()
        seen = after.observation
    assert [episode.length for episode in episodes] == ended
    assert min(ended) < limit == max(ended), "it should meet both falls and time-outs"
    assert normaliser.mean == pytest.approx(np.mean(observations, (0, 1)), abs=1e-4)
    assert normaliser.variance == pytest.approx(np.var(observations, (0, 1)), abs=1e-4)


@pytest.mark.parametrize("fused", [True, False])
@pytest.mark.parametrize("bootstrap_finish", [True, False])
def test_the_finish_line_may_count_as_a_time_out(device, fused, bootstrap_finish):
    learner, walkers = DeviceLearner(device, NETWORK, 2, 2), SteppedEnvs(device, WALKER, 2, 1)
    learner.load(fresh_state(NETWORK))
    walkers.observe()
    state = walkers.state()
    state["bodies"][:, :, :2] += np.float32([[[84.5, 1]], [[-5, 1]]])  # off each end of the course
    walkers.load(state)
    shaping = Shaping(1.0, -7.0, bootstrap_finish)
    if fused:
        FusedCollector(learner, walkers).collect(UNIT, 0, shaping)
    else:
        HostCollector(learner, walkers, WALKER.facts.actions, 2, 1).collect(UNIT, 0, shaping)
    rollout = learner.rollout.read()
    assert rollout.carries_on[0].tolist() == [0, 0]
    assert (rollout.reward[0] == -7).tolist() == [False, True]
    assert (rollout.tail_value[0] != 0).tolist() == [bootstrap_finish, False]


def test_the_kernel_shapes_rewards_as_the_host_does(device):
    kind, steps = on_device(laser=Laser(5, 0.3, 0.02, 0.0)), 40
    network = Architecture(25, 4, (64, 64), "relu")
    learner = DeviceLearner(device, network, steps, 17)
    learner.load(fresh_state(network))
    shaping = Shaping(0.5, -7.0, True, 0.01, 20.0, 0.1, 5, 0.2, 0.25, 3.0)
    collector = FusedCollector(learner, ResidentEnvs(device, kind, 17, 1))
    collector.collect(Normaliser.identity(25), 0, shaping)
    rollout, stepped, bonuses = learner.rollout.read(), SteppedEnvs(device, kind, 17, 1), []
    stepped.observe()
    for action, reward in zip(rollout.action, rollout.reward, strict=True):
        after = stepped.step(action)
        assert reward == pytest.approx(shaping.rewards(after), abs=1e-4)
        bonuses += (
            (2 * reward - np.where(after.fell, -7, after.reward - 3 * after.metres))
            .round(4)
            .tolist()
        )
    assert {0.01, 0.11, 0.2, 0.0025} <= {round(bonus, 4) for bonus in bonuses}


def test_choices_are_drawn_with_their_chances(any_device):
    network = Architecture(4, 2, (8,), "tanh", "categorical")
    learner, state = DeviceLearner(any_device, network, 64, 100), fresh_state(network)
    state.weights["actor.1.weight"][:] = 0
    state.weights["actor.1.bias"][:] = np.log([0.2, 0.8])
    learner.load(state)
    collector = FusedCollector(learner, ResidentEnvs(any_device, on_device("CartPole-v1"), 100, 1))
    collector.collect(Normaliser.identity(4), 0, Shaping())
    rollout = learner.rollout.read()
    assert rollout.action.mean() == pytest.approx(0.8, abs=0.02)
    assert np.exp(rollout.log_prob) == pytest.approx(0.2 + 0.6 * rollout.action[..., 0], abs=1e-5)


def test_action_noise_is_standard_normal_and_independent(device):
    learner, _, _ = collected(device, 64, 256)
    rollout, weights = learner.rollout.read(), learner.weights()
    mean = NETWORK.forward(weights, "actor", rollout.observation)
    noise = (rollout.action - mean) / np.exp(weights[LOG_STD])
    assert [np.mean(noise**power) for power in (1, 2, 4)] == pytest.approx([0, 1, 3], abs=0.08)
    for axis in range(3):
        assert abs(np.mean(noise * np.roll(noise, 1, axis))) < 0.02


def test_the_lane_width_does_not_change_the_draws(device, scalar_device):
    wide, narrow = (collected(each, 1, 17)[0].rollout.read() for each in (device, scalar_device))
    assert wide.action == pytest.approx(narrow.action, abs=1e-3)


@pytest.mark.parametrize("backend", ["opencl", "torch"])
def test_a_dead_units_moments_never_become_subnormal(device, backend):
    learner, _, _ = collected(device, 2, 17)
    rollout, state = learner.rollout.read(), fresh_state(NETWORK)
    state.weights["actor.0.bias"][:] = -1e3
    state.adam_means["actor.0.bias"][:] = 1e-25
    learner = learner if backend == "opencl" else TorchLearner(NETWORK)
    learner.load(state)
    learner.accept(rollout)
    settings = update_settings(Config(epochs_per_update=320), lr=1e-6)
    learner.update(settings, np.random.default_rng(0))  # 1e-25 * 0.9**320 is 2e-40
    assert not learner.state().adam_means["actor.0.bias"].any()
