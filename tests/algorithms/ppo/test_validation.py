"""Faults are planted in the kernels' own source, and the comparison with torch must name them."""

import numpy as np
import pytest
from helpers import on_device, opened

from walker_tui.algorithms.ppo import PPO
from walker_tui.algorithms.ppo.checks import SETTINGS
from walker_tui.checks.learner import LearnerCase, NoiseEnvs, noise_facts
from walker_tui.engine.training.resources import Resources
from walker_tui.engine.validation.comparison import TOLERANCE
from walker_tui.envs.actions import ActionBounds, Choices


def wrong_stages(actions):
    """The quantities that differ from torch's after an update, in the order of their making."""
    settings = {"hidden": 16, "activation": "tanh", "optimiser": "muon"}
    case = LearnerCase(noise_facts(7, actions), 5, 13, "opencl", settings, SETTINGS)
    config, envs = case.config("ppo"), NoiseEnvs(case.facts, case.envs)
    trainer = PPO().trainer(config, Resources(config, case.facts, "opencl", opened(), envs))
    trainer.iterate(0, 0.0)
    return [name for name, error in trainer.prepare_check()().items() if error > TOLERANCE]


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    ("right", "wrong", "quantity"),
    [
        slow(
            "sum = activation_gradient(",
            "sum = 0.98f * activation_gradient(",
            "gradient of actor.0",
        ),
        slow(
            "1.0f) - bonus",
            "1.0f) + bonus",
            "gradient of log_std",
        ),
        ("next_value + lam * advantage", "next_value + advantage", "advantages"),
        slow("KL] += ratio - 1.0f", "KL] += ratio - 0.99f", "approx kl"),
        slow("square * adam.square_scale", "square", "step of"),
        slow("round < MUON_ROUNDS", "round < 2", "step of"),
    ],
)
def test_the_comparison_names_the_first_wrong_stage(plant_fault, right, wrong, quantity):
    plant_fault(right, wrong)
    first, *_ = wrong_stages(ActionBounds(-np.ones(3), np.ones(3)))
    assert first.startswith(quantity)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("right", "wrong", "quantity"),
    [
        ("(log_prob + entropy)", "log_prob", "gradient of actor"),
        ("1u << a % 32", "1u << a % 16", "policy loss"),
    ],
)
def test_the_comparison_covers_choices_and_their_masks(plant_fault, right, wrong, quantity):
    plant_fault(right, wrong)
    first, *_ = wrong_stages(Choices(40))
    assert first.startswith(quantity)


def test_large_returns_that_are_nearly_alike_raise_no_false_alarm():
    settings = {"gamma": 0.998, "reward": {"scale": 1}, "lr": 1e-9, "mini_batch_size": 64}
    case = LearnerCase(on_device("CartPole-v1").facts, 16, 4, "opencl", settings)
    config = case.config("ppo")
    trainer = PPO().trainer(config, Resources(config, case.facts, "opencl", opened()))
    head = {"critic.2.weight": trainer.weights["critic.2.weight"] / 100, "critic.2.bias": [500]}
    trainer.model.set_weights(trainer.weights | head)
    trainer.weights = trainer.model.weights()
    trainer.iterate(0, 0.0)
    assert max(trainer.prepare_check()().values()) < TOLERANCE
