"""The options that Stable-Baselines3's settings rely on."""

import numpy as np
import pytest
import torch
from helpers import on_device, opened

from walker_tui.algorithms.ppo import PPO
from walker_tui.checks.learner import LearnerCase, NoiseEnvs, check_learner, noise_facts
from walker_tui.engine.training.resources import Resources
from walker_tui.envs.actions import Choices
from walker_tui.networks.description import Architecture
from walker_tui.networks.in_torch import TorchModel, from_numpy
from walker_tui.networks.initialisation import uniform_weights
from walker_tui.networks.optimiser import ADAM_EPSILON, ModelState, OptimiserSettings
from walker_tui.networks.policy_heads import CategoricalHead
from walker_tui.networks.torsos import mlp

NOISE = noise_facts(4, Choices(2))
PLACES = {
    "torch": ("torch", NOISE),
    "kernels": ("opencl", NOISE),
    "fused": ("opencl", on_device("CartPole-v1").facts),
}


def case_for(place, **settings):
    backend, facts = PLACES[place]
    return LearnerCase(
        facts, 16, 16, backend, settings, {"mini_batch_size": 64, "lr": 3e-3, "clip": 0.2}
    )


def updated(place, share=0.0, **settings):
    case = case_for(place, **settings)
    config, envs = case.config("ppo"), NoiseEnvs(case.facts, case.envs) if case.is_noise else None
    trainer = PPO().trainer(config, Resources(config, case.facts, case.backend, opened(), envs))
    return trainer, trainer.iterate(0, share).metrics


@pytest.mark.parametrize("place", PLACES)
def test_target_kl_ends_an_update_early(place):
    (free, free_metrics), (held, metrics) = (
        updated(place, epochs_per_update=20, target_kl=kl) for kl in (1e3, 1e-3)
    )
    assert free.model.steps == 80 > 40 > held.model.steps > 0
    assert metrics["approx_kl"] < free_metrics["approx_kl"]


@pytest.mark.parametrize("place", PLACES)
def test_rewards_are_clipped_after_scaling_and_schedules_are_followed(place):
    schedules = {"lr_schedule": [1, 3, 0], "clip_schedule": [1, 0, 0]}
    trainer, metrics = updated(place, 0.75, reward={"scale": 100, "clip": 2}, **schedules)
    assert np.abs(trainer.learner.get_rollout().reward).max() == 2
    assert metrics["lr"] == pytest.approx(1.5 * 3e-3)
    assert metrics["clip_fraction"] > 0.1 > updated(place)[1]["clip_fraction"]


def test_a_clipped_value_learns_nothing_more():
    def moved(**settings):
        trainer, _ = updated(
            "torch", epochs_per_update=20, optimiser="sgd", lr=0.01, reward={"scale": 1}, **settings
        )
        return abs(trainer.weights["critic.2.bias"][0])

    assert moved(value_clip=0.01) < moved() / 5


@pytest.mark.parametrize(
    "settings",
    [
        {"optimiser": "adam", "weight_decay": 0.1, "value_clip": 0.01},
        {"optimiser": "adamw", "weight_decay": 0.1, "normalise_advantages": False},
        {"optimiser": "muon", "weight_decay": 0.1, "target_kl": 1e-9},
        {"optimiser": "sgd"},
    ],
    ids=str,
)
def test_the_kernels_agree_with_torch(settings):
    assert check_learner(opened(), PPO(), case_for("kernels", **settings)).passed


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "theirs", "ours"),
    [
        (torch.optim.Adam, {"eps": ADAM_EPSILON}, {"is_decay_decoupled": False}),
        (torch.optim.AdamW, {"eps": ADAM_EPSILON}, {}),
        (torch.optim.SGD, {"momentum": 0.9}, {"is_decay_decoupled": False, "sgd_momentum": 0.9}),
    ],
)
def test_the_optimisers_are_torchs(kind, theirs, ours):
    architecture, random = (
        Architecture((mlp("a", 3, (4,), 2, "tanh"),), CategoricalHead()),
        np.random.default_rng(0),
    )
    model, weights = TorchModel(architecture), uniform_weights(architecture, random)
    model.load(ModelState.fresh(weights))
    twins = from_numpy(weights)
    optimiser = kind(twins.values(), lr=0.1, weight_decay=0.3, **theirs)
    for _ in range(3):
        gradients = from_numpy(uniform_weights(architecture, random))
        for name, twin in twins.items():
            twin.grad = gradients[name].clone()
        optimiser.step()
        model.step(gradients, OptimiserSettings(0.1, 1e9, weight_decay=0.3, **ours))
    for name, weight in model.weights().items():
        assert weight == pytest.approx(twins[name].numpy(), abs=1e-6)
