"""Rainbow's update in torch, which is the kernels' reference, against values worked out by hand."""

import numpy as np
import pytest
import torch

from walker_tui.algorithms.rainbow.config import RainbowConfig
from walker_tui.algorithms.rainbow.data import LearningSettings, Minibatches
from walker_tui.algorithms.rainbow.network import action_values, q_network
from walker_tui.algorithms.rainbow.torch_learner import TorchLearner, projected
from walker_tui.checks.learner import noise_facts
from walker_tui.engine.data.replay import Experience
from walker_tui.envs.actions import Choices
from walker_tui.networks.in_torch import TorchModel, from_numpy
from walker_tui.networks.initialisation import uniform_weights
from walker_tui.networks.optimiser import ModelState, OptimiserSettings

PLAIN = q_network(
    noise_facts(1, Choices(2)),
    RainbowConfig(hidden=[1], rainbow={"duelling": False, "noisy": False, "distributional": False}),
)
# Rewards of 1 and 2. After the second sample, only the first action is legal.
TWO_SAMPLES = Experience(
    observation=np.ones((2, 1), np.float32),
    action=np.zeros(2, int),
    reward=np.float32([1, 2]),
    discount=np.float32([0.5, 0.5]),
    next_observation=np.ones((2, 1), np.float32),
    next_legal=np.array([[True, True], [True, False]]),
)


@pytest.mark.parametrize(
    ("reward", "discount", "expected"),
    [
        (0, 1, [0.2, 0.3, 0.5]),
        (0.25, 0, [0, 0.75, 0.25]),
        (1, 0, [0, 0, 1]),
        (-7, 0.5, [1, 0, 0]),
        (0.5, 0.5, [0, 0.2 + 0.15, 0.15 + 0.5]),
        (0.5, 1, [0.1, 0.1 + 0.15, 0.15 + 0.5]),
    ],
)
def test_the_projection_has_its_known_values(reward, discount, expected):
    support, probabilities = torch.tensor([-1.0, 0, 1]), torch.tensor([[0.2, 0.3, 0.5]])
    target = projected(probabilities, (reward + discount * support)[None], support)
    assert target[0].tolist() == pytest.approx(expected)


def valuing(first, second):
    """Weights that give the two actions these values in every state."""
    return PLAIN.zeros() | {"advantage.bias": np.float32([first, second])}


@pytest.mark.parametrize(
    ("is_double", "expected"), [(False, [1 + 10, 2 + 5]), (True, [1 + 5, 2 + 5])]
)
def test_targets_heed_masks_and_double_q(is_double, expected):
    learner = TorchLearner(TorchModel(PLAIN), is_double)
    online, target = from_numpy(valuing(1, 0)), from_numpy(valuing(10, 20))
    targets, _ = learner.targets(TWO_SAMPLES, online, target)
    assert targets[:, 0].tolist() == expected


@pytest.mark.parametrize(("interval", "tau", "moved"), [(2, 1, [10, 0]), (1, 0.5, [5, 2.5])])
def test_the_target_network_moves_hard_or_softly(interval, tau, moved):
    learner, seen = TorchLearner(TorchModel(PLAIN), is_double=True), []
    learner.model.load(ModelState.fresh(valuing(0, 0)))
    learner.set_target_weights(valuing(10, 10))
    experience = Experience(*(field[None] for field in TWO_SAMPLES))
    batch = Minibatches(experience, np.ones((1, 2), np.float32), np.zeros((1, 2, 0), np.float32))
    for _ in moved:
        learner.learn(batch, LearningSettings(OptimiserSettings(0.0, 1.0), interval, tau))
        seen.append(learner.target_weights()["advantage.bias"][0])
    assert seen == moved


@pytest.mark.parametrize("is_duelling", [False, True])
@pytest.mark.parametrize("is_distributional", [False, True])
def test_the_acting_values_are_the_learners(is_duelling, is_distributional):
    parts = {"duelling": is_duelling, "distributional": is_distributional}
    config = RainbowConfig(hidden=(6, 5), activation="tanh", rainbow=parts | {"atoms": 7})
    network, random = q_network(noise_facts(5, Choices(2)), config), np.random.default_rng(0)
    weights, seen = uniform_weights(network, random), random.random((3, 5), np.float32)
    logits = TorchLearner(TorchModel(network), True).logits(from_numpy(weights), seen)
    values = (
        logits.softmax(-1) @ torch.linspace(-10, 10, 7) if is_distributional else logits[..., 0]
    )
    assert action_values(network, weights, seen) == pytest.approx(values.numpy(), abs=1e-5)
