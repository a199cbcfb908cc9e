"""PPO's update in kernels, against torch."""

from dataclasses import replace

import hypothesis
import numpy as np
import pytest
from helpers import REPEATABLE, opened, same_tensors
from hypothesis import strategies as st
from ppo_helpers import CASES, NETWORK, collected, fresh_state, named, settings_for

from walker_tui.algorithms.ppo import PPO
from walker_tui.algorithms.ppo.checks import SETTINGS
from walker_tui.algorithms.ppo.torch_learner import TorchLearner
from walker_tui.algorithms.ppo.validation import record_step
from walker_tui.checks.learner import LearnerCase, check_learner, noise_facts
from walker_tui.envs.actions import ActionBounds
from walker_tui.networks.in_torch import TorchModel
from walker_tui.networks.policy_heads import LOG_STD

MARKS = dict.fromkeys((1, 7, 8), pytest.mark.slow) | dict.fromkeys((2, 4), pytest.mark.exhaustive)


@pytest.mark.parametrize(
    "case",
    [pytest.param(case, marks=MARKS.get(n, ())) for n, case in enumerate(CASES)],
    ids=named,
)
def test_every_stage_agrees_with_torch(device, case):
    finding = check_learner(device, PPO(), case)
    assert finding.passed, finding


@st.composite
def any_case(draw):
    widths, ones = st.integers(1, 80), np.ones(draw(st.integers(1, 9)))
    network = {
        "hidden": draw(st.lists(widths, min_size=1, max_size=3)),
        "activation": draw(st.sampled_from(["tanh", "relu"])),
        "optimiser": "muon",
    }
    facts = noise_facts(draw(widths), ActionBounds(-ones, ones))
    envs, steps = draw(st.integers(1, 40)), draw(st.integers(8, 30))
    return LearnerCase(facts, envs, steps, "opencl", network, SETTINGS)


@pytest.mark.slow
@hypothesis.settings(REPEATABLE, max_examples=10)
@hypothesis.given(any_case())
def test_the_kernels_agree_with_torch_at_any_size(case):
    finding = check_learner(opened(), PPO(), case)
    assert finding.passed, finding


@pytest.mark.parametrize("optimiser", ["adam", "muon"])
def test_ten_steps_agree_with_torch(any_device, optimiser):
    learner, _, _ = collected(any_device, 10, 17)
    twin = TorchLearner(TorchModel(NETWORK))
    twin.model.load(learner.model.state())
    twin.set_rollout(learner.get_rollout())
    settings = settings_for(1e-3, epochs_per_update=10, mini_batch_size=170, optimiser=optimiser)
    ours, theirs = (each.update(settings, np.random.default_rng(0)) for each in (learner, twin))
    assert ours.losses == pytest.approx(theirs.losses, rel=1e-3, abs=1e-5)
    assert ours.explained_variance == pytest.approx(theirs.explained_variance, abs=1e-3)
    weights, first_weights = learner.model.weights(), fresh_state(NETWORK).weights
    for name, weight in twin.model.weights().items():
        assert weights[name] == pytest.approx(weight, abs=1e-4), name
        assert np.abs(weight - first_weights[name]).max() > 1e-3, name


def test_the_log_std_stops_at_its_floor(device):
    learner, _, _ = collected(device, 10, 17)
    learner.update(settings_for(0.1, min_log_std=-0.55), np.random.default_rng(0))
    assert {round(x, 2) for x in learner.model.weights()[LOG_STD].tolist()} == {-0.55, -0.4}


def test_the_validators_step_is_undone(device):
    learner, _, _ = collected(device, 10, 17)
    expected = fresh_state(NETWORK)
    step = record_step(learner, expected.weights, settings_for(1.0), np.random.default_rng(0))
    assert not same_tensors(step.after.weights, expected.weights)
    state = learner.model.state()
    assert same_tensors(state.weights, expected.weights)
    assert same_tensors(state.optimiser_tensors(), expected.optimiser_tensors())


@pytest.mark.parametrize("backend", ["opencl", "torch"])
def test_a_dead_units_moments_never_become_subnormal(device, backend):
    learner, _, _ = collected(device, 2, 17)
    rollout, state = (
        learner.get_rollout(),
        replace(fresh_state(NETWORK), adam_means=NETWORK.zeros()),
    )
    state.weights["actor.0.bias"][:] = -1e3
    state.adam_means["actor.0.bias"][:] = 1e-25
    learner = learner if backend == "opencl" else TorchLearner(TorchModel(NETWORK))
    learner.model.load(state)
    learner.set_rollout(rollout)
    settings = settings_for(1e-6, epochs_per_update=320, optimiser="adam")
    learner.update(settings, np.random.default_rng(0))  # 1e-25 * 0.9**320 is 2e-40
    assert not learner.model.state().adam_means["actor.0.bias"].any()
