"""Rainbow's update in kernels, against torch."""

import numpy as np
import pytest
from helpers import opened, same_tensors

from walker_tui.algorithms.rainbow import Rainbow
from walker_tui.algorithms.rainbow.checks import cases_for
from walker_tui.algorithms.rainbow.config import RainbowConfig
from walker_tui.algorithms.rainbow.data import LearningSettings, Minibatches
from walker_tui.algorithms.rainbow.device_learner import DeviceLearner
from walker_tui.algorithms.rainbow.network import (
    action_values,
    q_head_of,
    q_network,
    without_duelling,
)
from walker_tui.algorithms.rainbow.torch_learner import TorchLearner
from walker_tui.arrays import grouped
from walker_tui.checks.learner import check_learner, noise_facts
from walker_tui.cl.shape import KernelShape
from walker_tui.engine.data.replay import Experience
from walker_tui.engine.validation.comparison import relative_error
from walker_tui.envs.actions import Choices
from walker_tui.networks.in_torch import TorchModel
from walker_tui.networks.initialisation import uniform_weights
from walker_tui.networks.noise import draw_factors
from walker_tui.networks.optimiser import ModelState, OptimiserSettings

PARTS = ("double", "duelling", "noisy", "distributional")  # the others never reach a learner
OWN, DQN, PICTURES, LAYERS = cases_for(noise_facts(4, Choices(2)))
MINIBATCHES = 6


def config_without(*parts, hidden=(50, 7, 65), **rainbow):
    """Its support is so narrow that some targets lie beyond it."""
    usual = {"atoms": 11, "min_value": -2, "max_value": 3} | dict.fromkeys(parts, False)
    return RainbowConfig(hidden=hidden, activation="tanh", rainbow=usual | rainbow)


def random_minibatches(architecture, size):
    random, shape = np.random.default_rng(0), (MINIBATCHES, size)
    actions = q_head_of(architecture).actions
    seen, following = random.standard_normal((2, *shape, architecture.inputs), np.float32)
    draws = random.random((*shape, actions))
    experience = Experience(
        observation=seen,
        action=random.integers(actions, size=shape),
        reward=1.5 * random.standard_normal(shape, np.float32),
        discount=random.choice(np.float32([0, 0.5, 0.99]), shape),
        next_observation=following,
        next_legal=draws <= np.maximum(draws.min(axis=-1, keepdims=True), 0.5),
    )
    importance = random.uniform(0.2, 1, shape).astype(np.float32)
    return Minibatches(experience, importance, draw_factors(architecture, random, MINIBATCHES, 2))


def learned(device, config, inputs=7, actions=3, size=70):
    """All that comes of a few steps, with two moves of the target. No device means torch."""
    architecture = q_network(noise_facts(inputs, Choices(actions)), config)
    if device:
        learner = DeviceLearner(device, architecture, config.rainbow.double, size)
    else:
        learner = TorchLearner(TorchModel(architecture), config.rainbow.double)
    random = np.random.default_rng(1)
    online, target = (uniform_weights(architecture, random, noise=0.5) for _ in range(2))
    learner.model.load(ModelState.fresh(online))
    learner.set_target_weights(target)
    settings = LearningSettings(OptimiserSettings(1e-3, 0.1), target_interval=3, target_tau=0.3)
    learner.learn(random_minibatches(architecture, size), settings)
    errors, statistics = learner.take_results()
    moves = {name: weight - online[name] for name, weight in learner.model.weights().items()}
    return (
        {"errors": errors, **statistics._asdict()}
        | grouped("gradient", learner.last_gradients())
        | grouped("move", moves)
        | grouped("target", learner.target_weights())
    )


def assert_agrees_with_torch(device, config, **sizes):
    ours, theirs = learned(device, config, **sizes), learned(None, config, **sizes)
    assert (theirs["beyond_range"] > 0) == config.rainbow.distributional
    errors = {name: relative_error(ours[name], each, floor=1e-3) for name, each in theirs.items()}
    assert {name: error for name, error in errors.items() if error > 2e-3} == {}


@pytest.mark.parametrize("parts", [(), PARTS], ids=["rainbow", "dqn"])
def test_several_steps_agree_with_torch(any_device, parts):
    assert_agrees_with_torch(any_device, config_without(*parts))


@pytest.mark.slow
@pytest.mark.parametrize("part", PARTS)
def test_each_part_can_be_off_alone(part):
    assert_agrees_with_torch(opened(), config_without(part))


@pytest.mark.parametrize("size", [1, 17, 64, 333])
def test_a_minibatch_may_have_any_size(size):
    assert_agrees_with_torch(opened(), config_without(), size=size)


@pytest.mark.slow
@pytest.mark.parametrize("lanes", [None, 1], ids=["vectors", "scalars"])
@pytest.mark.parametrize(
    ("inputs", "hidden", "actions", "atoms"), [(1, [1], 1, 2), (65, [33, 130], 19, 51)], ids=str
)
def test_awkward_networks_agree_with_torch(lanes, inputs, hidden, actions, atoms):
    config = config_without(hidden=hidden, atoms=atoms)
    assert_agrees_with_torch(opened(0, lanes), config, inputs=inputs, actions=actions)


@pytest.mark.slow
def test_a_gpus_shape_repeats_exactly_and_may_cut_a_minibatch_into_launches(monkeypatch):
    device, config = opened(0, 1), config_without()
    assert same_tensors(learned(device, config, size=333), learned(device, config, size=333))
    monkeypatch.setattr(KernelShape, "rows_per_launch", lambda *_: 100)
    assert_agrees_with_torch(device, config, size=333)


@pytest.mark.parametrize(
    "case",
    [OWN, LAYERS, *(pytest.param(each, marks=pytest.mark.slow) for each in (DQN, PICTURES))],
    ids=["own", "layers", "dqn", "pictures"],
)
def test_the_cases_of_the_check_command_pass(case):
    finding = check_learner(opened(), Rainbow(), case)
    assert finding.passed, finding


@pytest.mark.parametrize("parts", [(), ("duelling",), ("distributional",)])
def test_acting_with_one_head_gives_the_same_values(parts):
    architecture = q_network(noise_facts(7, Choices(3)), config_without(*parts))
    random = np.random.default_rng(0)
    weights = uniform_weights(architecture, random, noise=0.5)
    inputs = random.standard_normal((5, 7), np.float32)
    merged = action_values(*without_duelling(architecture, weights), inputs)
    assert merged == pytest.approx(action_values(architecture, weights, inputs), abs=1e-6)
